//! Which prompts of a person are refused for a secret in them.

use hookgate::Gate;
use hookgate::event::Input;
use serde_json::json;

use super::events::{SECRET, project};
use super::generated;

#[test]
fn each_secret_is_refused_until_it_is_in_two_prompts_in_a_row() {
    let project = project();
    project.write(".env.test", "DB_PASSWORD=password123\n").unwrap();
    let token = format!("ghp_{}", generated(36));
    let both = format!("{SECRET} {token}");
    let prompts = [
        ("DB_PASSWORD=password123 is weak", None),
        (&format!("log:\r\n{SECRET}\r\n"), Some("DB_PASSWORD from `.env`")),
        ("the same log, without the password", None),
        (SECRET, Some("DB_PASSWORD")),
        (&both, Some("github-token")),
        (&both, None),
        ("thanks", None),
        (&token, None),
    ];
    for (prompt, name) in prompts {
        let gate = Gate::discover(project.places(), None)
            .with_vars([("CLAUDE_CODE_SESSION_ATTENDED", "1")]);
        let event =
            json!({"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": prompt});
        let answer = gate.answer(&Input::new(event.to_string().parse().unwrap()));
        let reason = answer.reason().unwrap_or_default();
        assert_eq!(answer.decision().is_some(), name.is_some(), "{prompt}: {reason}");
        assert!(reason.contains(name.unwrap_or_default()) && !reason.contains(SECRET), "{reason}");
    }
}
