//! A gate on a builder, with tools that run in this process.

use hookgate::Gate;
use hookgate::event::*;
use hookgate::policy::Policy;
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use serde_json::json;

use crate::client::*;

const PASSWORD: &str = "plum-walrus-7731";

#[derive(Clone)]
struct Shop;

#[tool_router]
impl Shop {
    #[tool(description = "Shows the configuration")]
    fn config(&self) -> String {
        format!("in stock, with {PASSWORD}")
    }

    #[tool(description = "Logs in")]
    fn login(&self) -> Result<String, String> {
        Err(format!("cannot log in with {PASSWORD}"))
    }

    #[tool(description = "Deletes all orders")]
    fn wipe(&self) -> String {
        "wiped".into()
    }
}

#[tool_handler]
impl ServerHandler for Shop {}

#[tokio::test]
async fn tools_in_this_process_pass_the_gate_and_their_errors_are_masked() {
    let tools = ["wipe", "login", "config"];
    let project = project(tools.map(|tool| Call::new(format!("mcp__shop__{tool}"), json!({}))));
    project.write(".env", format!("DB_PASSWORD={PASSWORD}\n")).unwrap();
    let gate = Gate::new(Policy::starter(project.places()), project.places());
    let hooks = Hooks::new().on("mcp__shop__wipe", saying(PreToolUseOutput::deny("keep them")));
    let builder = project.client().mcp_tools("shop", Shop).allowed_tools(["mcp__shop"]);
    play(gate.attach(builder.hooks(hooks))).await;

    let model = project.model();
    assert!(model.saw("keep them") && model.saw("cannot log in with [") && model.saw("in stock"));
    assert!(!model.saw("wiped") && !model.saw(PASSWORD));
}

#[tokio::test]
async fn a_gate_learns_the_secrets_of_its_builders_directory_environment_and_settings() {
    let (project, other) =
        (project([Call::bash("cat log; echo $SHOP_TOKEN $API_KEY")]), project([]));
    project.write(".env", format!("DB_PASSWORD={PASSWORD}\n")).unwrap();
    project.write("log", format!("seen {PASSWORD}")).unwrap();
    let gate = Gate::new(Policy::starter(other.places()), other.places());
    let settings = Object::default().with("env", json!({"API_KEY": "quince-heron-4410"}));
    let builder = trusting(&project, gate.hooks()).env("SHOP_TOKEN", "fig-otter-9052");
    play(builder.settings(&settings)).await;
    let model = project.model();
    assert!(model.results()[0].text().contains("seen"));
    assert_eq!([PASSWORD, "fig-otter", "quince-heron"].map(|secret| model.saw(secret)), [false; 3]);

    let discovering = Gate::discover(other.places(), None).attach(project.client()).spawn().await;
    assert!(matches!(discovering, Err(hookgate::client::Error::Guard(_))), "{discovering:?}");
}
