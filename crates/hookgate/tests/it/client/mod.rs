//! The client, and what its tests share.

mod duplex;
mod frames;
mod live;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hookgate::client::{Builder, Message, TurnResult};
use hookgate::testing::{Call, Project};
use hookgate::{Hooks, Object};

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A project in which the model answers [`PROMPT`] with `calls`, one to a message.
fn project(calls: impl IntoIterator<Item = Call>) -> Project {
    let project = Project::new().unwrap();
    project.model().script(PROMPT, calls.into_iter().collect());
    project
}

const PROMPT: &str = "Do the work";

/// A client in which only `hooks` can stop a command.
fn trusting(project: &Project, hooks: Hooks) -> Builder {
    project.client().allowed_tools(["Bash", "Monitor"]).hooks(hooks)
}

async fn play(builder: Builder) -> Vec<Message> {
    tokio::time::timeout(PATIENCE, builder.query(PROMPT)).await.unwrap().unwrap()
}

fn last_result(messages: &[Message]) -> &TurnResult {
    let results = messages.iter().filter_map(|message| match message {
        Message::Result(result) => Some(result),
        _ => None,
    });
    { results }.next_back().unwrap()
}

fn command(text: &str) -> Object {
    Object::default().with("command", text)
}

pub(crate) async fn until(what: &str, holds: impl Fn() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    assert!(tokio::time::timeout(PATIENCE, poll).await.is_ok(), "never happened: {what}");
}

/// What hooks have seen.
#[derive(Clone)]
struct Seen<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Seen<T> {
    fn new() -> Self {
        Self(Arc::default())
    }

    fn push(&self, item: T) {
        self.0.lock().unwrap().push(item);
    }

    fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

/// A hook that keeps each event in `seen`, and answers `output`.
fn keeping<E: hookgate::event::Event>(
    seen: &Seen<E>,
    output: hookgate::event::Output<E>,
) -> impl hookgate::Hook<E> + use<E> {
    let seen = seen.clone();
    async move |event: E, _| {
        seen.push(event);
        Ok(output)
    }
}

/// A hook that always answers `output`.
fn saying<E: hookgate::event::Event>(output: hookgate::event::Output<E>) -> impl hookgate::Hook<E> {
    async move |_: E, _| Ok(output)
}

fn is_alive(pid: u32) -> bool {
    let stat =
        std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
    stat.unwrap().stdout.trim_ascii().first().is_some_and(|state| *state != b'Z')
}
