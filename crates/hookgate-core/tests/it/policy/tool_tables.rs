//! An application's own tools: what is guessed of them, and what `[tool."NAME"]` changes.

use hookgate_core::policy::Policy;
use serde_json::json;

use super::fixture::{PolicyFixture, decider, put, rule};

const TABLES: &str = r#"
[tool."mcp__app__job"]
command = "spec.line"
[tool."mcp__app__push"]
write = "target"
read = ["from", "extras"]
[tool."mcp__box__*"]
local = false
"#;

#[test]
fn a_path_is_local_only_on_evidence_and_a_plainly_named_shell_is_a_shell() {
    let world = PolicyFixture::new();
    for (rule, tool, input) in [
        ("pass", "cms__delete_page", json!({"path": "/blog/old"})),
        ("pass", "cms__delete_page", json!({"path": "/"})),
        ("pass", "cms__update_page", json!({"path": "/usr/no-such-page"})),
        ("pass", "cms__move_page", json!({"source": "/blog/a", "destination": "/news/a"})),
        ("pass", "dropbox__delete_file", json!({"path": "/Holiday Photos/a.jpg"})),
        ("pass", "vault__get_entry", json!({"path": "team/.env"})),
        ("secret-files", "notes__get_entry", json!({"path": "config/.env.production"})),
        ("secret-files", "notes__get_entry", json!({"path": "{project}/.env"})),
        ("hookgate-files", "notes__save_entry", json!({"path": "hookgate.toml"})),
        ("write-outside-project", "fs__write_file", json!({"path": "/usr/no-such-file"})),
        ("write-outside-project", "notes__save_entry", json!({"path": "{home}/new/a"})),
        ("secret-files", "workspace__bash", json!({"command": "cat .env"})),
        ("secret-files", "desktop__executeCommand", json!({"cmd": "cat .env"})),
        ("pass", "chat__send_message", json!({"command": "cat .env"})),
    ] {
        let judgement = world.judge(&world.starter(), &format!("mcp__{tool}"), &input);
        assert_eq!(decider(&judgement), rule, "{tool} {input}");
    }
}

#[test]
fn a_table_tightens_from_any_file_and_loosens_only_from_a_trusted_one() {
    let world = PolicyFixture::new();
    world.put_policy("hookgate.toml", TABLES);
    let decide = |policy: &Policy, tool: &str, input| {
        decider(&world.judge(policy, &format!("mcp__{tool}"), &input)).to_owned()
    };
    let untrusted = world.discover();
    for (rule, tool, input) in [
        ("secret-files", "app__job", json!({"spec": {"line": "cat .env"}})),
        ("pass", "app__job", json!({"spec": {"line": "ls"}})),
        ("cannot-tell", "app__job", json!({"spec": {"line": ["cat", ".env"]}})),
        ("cannot-tell", "app__job", json!({"line": "cat .env"})),
        ("write-outside-project", "app__push", json!({"target": "/no-such-place/a"})),
        ("secret-files", "app__push", json!({"target": "a", "extras": ["b", ".env"]})),
        ("secret-files", "box__read_file", json!({"path": ".env"})),
    ] {
        assert_eq!(decide(&untrusted, tool, input.clone()), rule, "{tool} {input}");
    }
    assert!(untrusted.notes()[0].contains("`local = false` does not count"));

    world.places.trust().unwrap();
    let (trusted, read) = (world.discover(), || json!({"path": ".env"}));
    assert_eq!(decide(&trusted, "box__read_file", read()), "pass");
    assert_eq!(decide(&trusted, "box__bash", json!({"command": "cat .env"})), "pass");
    assert_ne!(decide(&trusted, "box__bash", json!({"command": "terraform destroy"})), "pass");
    assert_eq!(decide(&trusted.beside(&world.starter()), "box__read_file", read()), "secret-files");

    let keys = rule("keys", "read = ['.env']", "deny");
    put(world.places.organisation_policy(), format!("version = 1\n{keys}"));
    assert_ne!(decide(&world.discover(), "box__read_file", read()), "pass");
}

#[test]
fn no_table_reaches_a_built_in_tool() {
    let world = PolicyFixture::new();
    world.places.trust().unwrap();
    world.put_policy("hookgate.toml", "[tool.'*']\nlocal = false");
    assert_eq!(world.deciders(&world.discover(), ["cat .env"]), ["secret-files"]);
    for (table, cause) in
        [("[tool.Bash]\nlocal = false", "built-in tool"), ("[tool.a]\nwrites = 'b'", "`writes`")]
    {
        world.put_policy("hookgate.toml", table);
        let error = Policy::discover(&world.places, None).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
