//! A session on the real Claude Code, with a trail.

use hookgate::Hooks;
use hookgate::client::Builder;
use hookgate::testing::{self, Project};
use hookgate_core::trail::{Call, Cause, Decider, Entry, Outcome, Reader, Trail};

/// Options for a session with `hooks`, which the one line of set-up records.
pub(super) fn recorded(project: &Project, hooks: Hooks) -> Builder {
    project.client().hooks(hooks.observer(Trail::open(project.places()).unwrap()))
}

/// Has the model make `calls`, and gives what the trail then says of them.
pub(super) async fn play(
    project: &Project,
    client: Builder,
    calls: impl IntoIterator<Item = testing::Call>,
) -> Vec<Call> {
    client.query(project.model().script("go", calls.into_iter().collect())).await.unwrap();
    self::calls(project)
}

/// The calls, once the trail has passed its check.
pub(super) fn calls(project: &Project) -> Vec<Call> {
    let reader = Reader::new(project.places()).unwrap();
    assert_eq!(reader.verify(&[]).unwrap().findings, []);
    reader.calls().unwrap()
}

pub(super) fn entries(project: &Project) -> Vec<Entry> {
    let reader = Reader::new(project.places()).unwrap();
    let history = reader.read(&reader.sessions().unwrap()[0]).unwrap();
    history.entries().unwrap().map(Result::unwrap).collect()
}

pub(super) fn ends(calls: &[Call]) -> Vec<(Outcome, Option<Cause>, Option<Decider>)> {
    calls.iter().map(|call| (call.outcome, call.cause, call.decided_by)).collect()
}
