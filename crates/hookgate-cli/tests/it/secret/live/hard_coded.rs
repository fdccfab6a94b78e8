//! Taking a hard-coded secret out of a file, of which the model sees only the placeholder.

use hookgate::testing::{Call, Script};

use super::changed_files::{TOKEN, edit};
use super::routes::ARGS;
use crate::secret_project::{MASKED, SECRET, SecretProject};
use crate::session::Mode;

/// Has the model try an Edit of `file`, and then run the commands that it was told to run.
fn edit_as_told(site: &SecretProject, file: &str, old: &str, new: &str) {
    let attempt = Script::from_iter([Call::read(site.path(file)), edit(site, file, old, new)]);
    Mode::Hook.play(site, &site.model().script(format!("Mend {file}"), attempt), &ARGS);
    assert!(site.model().results().last().unwrap().text().contains("not found"));

    let request = site.model().requests().pop().unwrap();
    let (_, advice) = request.as_json().split_once("that edit failed because").unwrap();
    let blocks = advice.split("```").skip(1).step_by(2);
    let commands = blocks.map(|block| serde_json::from_str::<String>(&format!("\"{block}\"")));
    let calls = commands.map(|command| Call::bash(command.unwrap().trim()));
    Mode::Hook.play(site, &site.model().script(format!("Redo {file}"), calls.collect()), &ARGS);
}

#[test]
fn a_token_is_moved_to_the_env_file_by_the_commands_that_the_model_is_given() {
    let site = SecretProject::new();
    site.write("gh.js", format!("const a = 1\nlogin(\"{TOKEN}\", [$a]) // it's /old\nrun()\n"));
    edit_as_told(&site, "gh.js", "\"[hookgate-masked:github-token]\"", "process.env.GITHUB_TOKEN");
    assert_eq!(
        site.read("gh.js"),
        "const a = 1\nlogin(process.env.GITHUB_TOKEN, [$a]) // it's /old\nrun()\n",
        "{:?}",
        site.model().results()
    );
    assert!(site.read(".env").ends_with(&format!("{SECRET}\n\nGITHUB_TOKEN='{TOKEN}'\n")));
    assert!(!site.model().saw(TOKEN));
}

#[test]
fn several_lines_are_replaced_in_a_file_with_crlf() {
    let site = SecretProject::new();
    let env = site.read(".env");
    site.write("my db.py", format!("import db\r\n\r\ndb.open(\r\n  '{SECRET}',\r\n)\r\n"));
    let old = format!("db.open(\n  '{MASKED}',");
    edit_as_told(&site, "my db.py", &old, "import os\ndb.open(\n  os.environ['DB_PASSWORD'],");
    assert_eq!(
        site.read("my db.py"),
        "import db\r\n\r\nimport os\r\ndb.open(\r\n  os.environ['DB_PASSWORD'],\r\n)\r\n"
    );
    assert!(site.read(".env") == env && !site.model().saw(SECRET));
}
