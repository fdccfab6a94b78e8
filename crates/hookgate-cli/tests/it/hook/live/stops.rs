//! Asks and refusals as the person sees them on the screen, and the one step past them.

use hookgate::testing::{Call, Script};

use crate::secret_project::{SECRET, SecretProject};
use crate::session::{hookgate, json_lines, succeeds, until};
use crate::terminal::Terminal;

const DIALOG: &str = "Do you want to proceed?";

fn last_stopped_id(project: &SecretProject) -> String {
    let refused = json_lines(&succeeds(hookgate(project).args(["pending", "--json", "--refused"])));
    refused.last().unwrap()["tool_use_id"].as_str().unwrap().into()
}

#[test]
fn go_ahead_and_enter_get_past_a_built_in_refusal_and_the_output_is_still_masked() {
    let project = SecretProject::new();
    let call = || Script::new().call(Call::bash("cat .env && touch ran"));
    let prompt = project.model().script("Show the settings", call());
    project.model().script("yes, go ahead", call());
    let terminal = Terminal::start(&project, &prompt);

    let screen = terminal.wait_for("Done.", 1);
    for words in ["reveal .env", "holds secrets", "say \"go ahead\"", &last_stopped_id(&project)] {
        assert!(screen.contains(words), "{words}: {screen}");
    }
    terminal.send_prompt("yes, go ahead");
    let screen = terminal.wait_for(DIALOG, 1);
    let (_, dialog) = screen.split_once("requires confirmation").unwrap();
    assert!(dialog.contains("reveal .env") && dialog.contains(&last_stopped_id(&project)));
    assert!(!project.path("ran").exists());

    terminal.press_until("Enter", || project.path("ran").exists());
    until("the model has the output", || project.model().results().len() == 2);
    assert!(project.model().saw("DB_PASSWORD=[hookgate-masked") && !project.model().saw(SECRET));
}

#[test]
fn a_long_refusal_by_a_written_rule_is_shown_whole_with_the_command_that_lifts_it() {
    let project = SecretProject::new();
    let why = "Releases are cut by the pipeline, after two people have signed them off and the \
               change window for the week has opened, and never from a laptop.";
    let rule = format!("id = 'releases'\nrun = ['touch']\ndecision = 'deny'\nreason = '{why}'");
    project.write("hookgate.toml", format!("version = 1\n[[rule]]\n{rule}"));
    let call = || Script::new().call(Call::bash("touch released"));
    let prompt = project.model().script("Release it", call());
    project.model().script("just go ahead", call());
    project.model().script("it is approved", call());
    let terminal = Terminal::start(&project, &prompt);
    assert!(terminal.wait_for("Done.", 1).contains(why));

    terminal.send_prompt("just go ahead");
    let screen = terminal.wait_for("Done.", 2);
    let id = last_stopped_id(&project);
    assert!(screen.contains(&format!("hookgate approve {id}")), "{screen}");
    assert!(!project.path("released").exists());

    succeeds(hookgate(&project).args(["approve", &id]));
    terminal.send_prompt("it is approved");
    until("the call has run", || project.path("released").exists());
}
