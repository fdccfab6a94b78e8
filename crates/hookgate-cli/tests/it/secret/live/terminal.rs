//! Secrets in what a person does at Claude Code's own terminal.

use hookgate::testing::{Call, Script};

use super::changed_files::TOKEN;
use crate::secret_project::{SECRET, SecretProject};
use crate::session::Mode;
use crate::terminal::Terminal;

#[test]
fn a_pasted_secret_is_refused_once_by_name_and_passes_when_it_is_sent_again() {
    let project = SecretProject::new();
    let terminal = Terminal::start(&project, "Hello");
    terminal.wait_for("Done.", 1);
    terminal.send_prompt(&format!("Why is {SECRET} wrong?"));
    terminal.wait_for("your prompt holds the secret DB_PASSWORD from `.env`", 1);
    assert!(!project.model().saw(SECRET));

    // Claude Code has put the prompt back into its input box.
    terminal.press_until("Enter", || project.model().saw(SECRET));
    assert!(!project.is_kept_in(project.places().trail()));
    assert!(!project.is_kept_in(project.places().state()));
}

#[test]
fn a_programs_prompt_is_left_as_it_is() {
    for mode in Mode::BOTH {
        let project = SecretProject::new();
        mode.play(&project, &format!("Log in with {SECRET} and {TOKEN}"), &[]);
        assert!(project.model().saw(SECRET) && project.model().saw(TOKEN), "{mode:?}");
    }
}

#[test]
fn neither_the_users_own_command_nor_a_slash_command_brings_a_changed_file_along() {
    let project = SecretProject::new();
    project.write("db.py", "a = 1\n");
    project.write("token.txt", TOKEN);
    project.write(".claude/commands/hi.md", "Greet the user");
    let script = Script::new().call(Call::bash("cat db.py")).say("Seen.");
    let terminal = Terminal::start(&project, &project.model().script("Look", script));
    terminal.wait_for("Seen.", 1);

    terminal.type_text("!");
    terminal.wait_for("shell mode", 1);
    terminal.type_text("cat token.txt >> db.py");
    terminal.press_until("Enter", || project.model().saw("token.txt >> db.py"));
    terminal.wait_for("Done.", 1);

    terminal.send_prompt("/hi there");
    terminal.wait_for("send the prompt again", 1);
    terminal.type_text("/hi again");
    terminal.press_until("Enter", || project.model().saw("Greet the user"));
    assert!(!project.model().saw(TOKEN));
}
