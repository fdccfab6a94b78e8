//! `hookgate policy`.

use hookgate::testing::Project;
use serde_json::json;

use crate::session::{hookgate, json_lines, succeeds};

const POLICY: &str = "version = 1
[override.download-run-as-code]
decision = 'off'

[[rule]]
id = 'no-publish'
run = ['npm publish']
decision = 'deny'
mode = 'observe'
";

fn line_of(project: &Project, id: &str) -> String {
    let listing = String::from_utf8(succeeds(hookgate(project).arg("policy")).stdout).unwrap();
    let line = listing.lines().find(|line| line.starts_with(id)).unwrap();
    Vec::from_iter(line.split_whitespace()).join(" ").replace(project.root().to_str().unwrap(), "P")
}

#[test]
fn each_rule_is_listed_with_its_origin_and_what_overrides_it() {
    let project = Project::new().unwrap();
    project.write("hookgate.toml", POLICY).unwrap();
    assert_eq!(
        line_of(&project, "no-publish"),
        "no-publish deny (observed) project P/hookgate.toml:6"
    );
    assert!(!line_of(&project, "download-run-as-code").contains("off"));
    project.places().trust().unwrap();
    let line = line_of(&project, "download-run-as-code");
    assert!(
        line.contains(" off built-in ") && line.ends_with("overridden by P/hookgate.toml:2"),
        "{line}"
    );
    let report = json_lines(&succeeds(hookgate(&project).args(["policy", "--json"]))).remove(0);
    assert_eq!(
        [&report["rules"][0]["status"], &report["confine"]],
        [&json!("observed"), &json!(true)]
    );
}

#[test]
fn the_published_schema_is_the_one_that_the_reader_gives() {
    let printed = succeeds(hookgate(&Project::new().unwrap()).args(["policy", "--schema"])).stdout;
    let published = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/hookgate.schema.json");
    assert!(
        printed == std::fs::read(published).unwrap(),
        "write it anew with `hookgate policy --schema`"
    );
}
