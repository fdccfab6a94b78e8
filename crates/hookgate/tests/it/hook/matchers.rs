//! Matchers that Claude Code would accept and never fire.

use std::time::Duration;

use hookgate::client::Error;
use hookgate::event::{Event, Output, PreCompact, PreToolUse, Stop};
use hookgate::{Client, FailureMode, Hooks, Matcher};

fn matcher<E: Event>(pattern: &str) -> Matcher<E> {
    Matcher::new(pattern, async |_: E, _| Ok(Output::default()))
}

/// What is wrong with `matcher`. With nothing wrong, the start gets as far as the missing program.
async fn problem<E: Event>(matcher: Matcher<E>) -> Option<String> {
    let builder = Client::builder().claude("/no/such/claude").hooks(Hooks::new().matcher(matcher));
    match builder.spawn().await.unwrap_err() {
        Error::NotFound { .. } => None,
        error => Some(error.to_string()),
    }
}

#[tokio::test]
async fn a_dead_matcher_is_an_error_that_names_the_cause() {
    for (pattern, cause) in [
        ("bash", "write `Bash`"),
        ("Read|edit", "write `Edit`"),
        ("^bash$", "write `Bash`"),
        ("Bash(touch:*)", "only a tool's name"),
        ("Bash(touch *)", "only a tool's name"),
        ("Bash Read", "separate names with `|`"),
        ("Bas", "not a known name"),
        ("WebFecth", "`WebFetch`"),
        ("query", "not a known name"),
        ("mcp__db", "`mcp__db__.*`"),
        ("[Bash", "not a JavaScript regular expression"),
        ("*Edit", "not a JavaScript regular expression"),
        ("(?i)bash", "not a JavaScript regular expression"),
        ("|", "names nothing"),
    ] {
        let problem = problem(matcher::<PreToolUse>(pattern)).await.unwrap_or_default();
        assert!(problem.contains(cause) && problem.contains(pattern), "{pattern}: {problem}");
    }
}

#[tokio::test]
async fn live_matchers_are_accepted() {
    for pattern in [
        "",
        "*",
        ".*",
        "Bash",
        " Bash ",
        "Bash, Read",
        "Edit|Write",
        "Task",
        "^(?!Bash)",
        "Edit$",
        "mcp__my-db__query",
        "mcp__db__.*",
        "^BrandNew$",
        "BrandNewTool",
    ] {
        assert_eq!(problem(matcher::<PreToolUse>(pattern)).await, None, "{pattern}");
    }
}

#[tokio::test]
async fn what_an_event_cannot_do_is_an_error() {
    assert!(problem(matcher::<Stop>("Bash")).await.unwrap().contains("would be ignored"));
    assert!(problem(matcher::<PreCompact>("Auto")).await.unwrap().contains("write `auto`"));
    let closed = matcher::<Stop>("*").on_failure(FailureMode::Closed);
    assert!(problem(closed).await.unwrap().contains("nothing to refuse"));
    for timeout in [Duration::ZERO, Duration::MAX] {
        assert!(problem(matcher::<Stop>("*").timeout(timeout)).await.unwrap().contains("timeout"));
    }
}
