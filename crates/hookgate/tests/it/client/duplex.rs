//! The protocol over a pipe in memory, with the test in the place of Claude Code.

use std::future::pending;
use std::sync::mpsc;

use hookgate::event::*;
use hookgate::hook::{Observation, fallible};
use hookgate::policy::Policy;
use hookgate::{Client, Context, Gate, Matcher, Rules};
use serde_json::{Value, json};
use tokio::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader, BufWriter, DuplexStream};

use super::*;

/// Far smaller than a frame, so that each is read and written in pieces.
const PIPE_SIZE: usize = 64;

struct Claude {
    pipe: BufReader<DuplexStream>,
    hooks: Value,
    _client: Option<Client>,
}

impl Claude {
    async fn with(builder: Builder) -> Self {
        let (ours, theirs) = io::duplex(PIPE_SIZE);
        let (reader, writer) = io::split(theirs);
        let client = tokio::spawn(builder.connect(reader, BufWriter::new(writer)));
        let mut claude = Self { pipe: BufReader::new(ours), hooks: Value::Null, _client: None };
        let mut request = claude.receive().await;
        claude.hooks = request["request"]["hooks"].take();
        let (id, body) = (&request["request_id"], json!({"hooks_applied": true}));
        let reply = json!({"subtype": "success", "request_id": id, "response": body});
        claude.send(json!({"type": "control_response", "response": reply})).await;
        claude._client = Some(client.await.unwrap().unwrap());
        claude
    }

    async fn of(hooks: Hooks) -> Self {
        Self::with(Client::builder().hooks(hooks)).await
    }

    async fn send(&mut self, frame: Value) {
        self.pipe.write_all(format!("{frame}\n").as_bytes()).await.unwrap();
    }

    async fn receive(&mut self) -> Value {
        let mut line = String::new();
        tokio::time::timeout(PATIENCE, self.pipe.read_line(&mut line)).await.unwrap().unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Sends `event` to the last callback that is registered for it.
    async fn put(&mut self, event: &Value) {
        let matchers = self.hooks[event["hook_event_name"].as_str().unwrap()].as_array().unwrap();
        let id = &matchers.last().unwrap()["hookCallbackIds"][0];
        let request = json!({"subtype": "hook_callback", "callback_id": id, "input": event});
        self.send(json!({"type": "control_request", "request_id": "r", "request": request})).await;
    }

    async fn answer(&mut self, event: &Value) -> Value {
        self.put(event).await;
        self.receive().await["response"]["response"].take()
    }

    async fn specific(&mut self, event: &Value) -> Value {
        self.answer(event).await["hookSpecificOutput"].take()
    }
}

fn before(tool: &str, command: &str) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t",
        "tool_name": tool, "tool_input": {"command": command},
    })
}

fn after(stdout: &str) -> Value {
    let mut event = before("Bash", "ls");
    event["hook_event_name"] = "PostToolUse".into();
    event["tool_response"] = json!({"stdout": stdout, "stderr": "", "interrupted": false});
    event
}

fn appending(word: &'static str, delay: u64) -> impl hookgate::Hook<PreToolUse> {
    async move |call: PreToolUse, _| {
        tokio::time::sleep(Duration::from_millis(delay)).await;
        Ok(PreToolUseOutput::default()
            .rewrite(command(&format!("{} {word}", call.command().unwrap()))))
    }
}

fn refusing(word: &'static str) -> Hooks {
    Hooks::new().pre_tool_use("Bash", move |call, _cx| {
        match call.command().unwrap().contains(word) {
            true => PreToolUseOutput::deny(word),
            false => PreToolUseOutput::default(),
        }
    })
}

#[tokio::test(start_paused = true)]
async fn rewrites_apply_in_order_whichever_hook_is_slower_and_the_others_judge_the_result() {
    for (first, second) in [(1, 50), (50, 1)] {
        let hooks = refusing("rm -a -b")
            .on("Bash", appending("-a", first))
            .on("^Ba", appending("-b", second));
        let mut claude = Claude::of(hooks.on("Read", appending("-c", 0))).await;
        assert_eq!(
            claude.specific(&before("Bash", "ls")).await["updatedInput"]["command"],
            "ls -a -b"
        );
        let refusal = claude.specific(&before("Bash", "rm")).await;
        assert_eq!(refusal["permissionDecisionReason"], "rm -a -b");
    }
}

#[tokio::test]
async fn a_lone_rewriter_is_called_once() {
    let seen = Seen::new();
    let rewriter = keeping(&seen, PreToolUseOutput::allow("fine").rewrite(command("ls -l")));
    let answer =
        Claude::of(refusing("rm").on("*", rewriter)).await.specific(&before("Bash", "ls")).await;
    assert_eq!((&answer["permissionDecision"], seen.all().len()), (&json!("allow"), 1));
}

#[tokio::test]
async fn a_hook_for_bash_can_refuse_a_monitor_but_not_approve_it() {
    let hooks = refusing("rm").on("Bash", saying(PreToolUseOutput::allow("any Bash")));
    let mut claude = Claude::of(hooks).await;
    assert_eq!(claude.specific(&before("Monitor", "rm")).await["permissionDecision"], "deny");
    assert_eq!(claude.answer(&before("Monitor", "ls")).await, json!({}));
}

#[tokio::test]
async fn replaced_outputs_chain_and_a_redactor_that_fails_withholds() {
    let hiding = |hooks: Hooks, word: &'static str| {
        hooks.post_tool_use("Bash", move |call, _cx| {
            Ok(call.edit_text(|text| text.replace(word, "*"))?)
        })
    };
    let both = hiding(hiding(Hooks::new(), "one"), "two");
    let answer = Claude::of(both).await.specific(&after("one two")).await;
    assert_eq!(answer["updatedToolOutput"]["stdout"], "* *");

    async fn broken(_: PostToolUse, _: Context) -> anyhow::Result<PostToolUseOutput> {
        anyhow::bail!("cannot redact one two")
    }
    let answer =
        Claude::of(Hooks::new().on("*", fallible(broken))).await.specific(&after("one two")).await;
    assert_eq!(answer["updatedToolOutput"]["stdout"], "[output withheld: a hook failed]");
}

#[tokio::test]
async fn a_rule_that_hangs_is_named_and_its_siblings_are_not() {
    let rules = Rules::new()
        .rule("quick", |_: PreToolUse, _| PreToolUseOutput::default())
        .rule("stuck", async |_: PreToolUse, _| pending().await);
    let (named, seen) = (Seen::new(), Matcher::new("*", rules).timeout(Duration::from_millis(300)));
    let noted = named.clone();
    let hooks = refusing("rm").matcher(seen).observer(move |observation: Observation<'_>| {
        if let Observation::Ended { answer: Some(answer), .. } = observation {
            answer.verdicts().iter().for_each(|verdict| noted.push(verdict.rule.clone()));
        }
        Ok(())
    });
    let answer = Claude::of(hooks).await.specific(&before("Bash", "ls")).await;
    assert_eq!(
        (&answer["permissionDecision"], named.all()),
        (&json!("deny"), vec!["stuck".into()])
    );
}

#[tokio::test]
async fn a_withdrawn_request_cancels_each_joined_hook() {
    let steps = Seen::new();
    let noted = steps.clone();
    let hooks = refusing("rm").pre_tool_use("*", async move |_call, cx| {
        noted.push("started");
        cx.cancelled().await;
        noted.push("cancelled");
        Ok(PreToolUseOutput::allow("too late"))
    });
    let mut claude = Claude::of(hooks).await;
    claude.put(&before("Bash", "ls")).await;
    until("the hook starts", || !steps.all().is_empty()).await;
    claude.send(json!({"type": "control_cancel_request", "request_id": "r"})).await;
    until("it is cancelled", || steps.all() == ["started", "cancelled"]).await;
}

#[tokio::test]
async fn an_observer_that_waits_leaves_the_applications_thread_free() {
    let (release, released) = mpsc::channel::<()>();
    let (released, entered) = (Mutex::new(released), Seen::new());
    let noted = entered.clone();
    let hooks = Hooks::new().observer(move |_: Observation<'_>| {
        noted.push(());
        Ok(released.lock().unwrap().recv_timeout(PATIENCE)?)
    });
    let mut claude = Claude::of(hooks).await;
    claude.put(&before("Bash", "ls")).await;
    until("the observer waits", || !entered.all().is_empty()).await;
    release.send(()).unwrap();
    assert_eq!(claude.receive().await["response"]["response"], json!({}));
}

#[tokio::test]
async fn a_gate_gives_the_same_answers_through_both_doors() {
    let project = project([]);
    project.write(".env", "DB_PASSWORD=plum-walrus-7731\n").unwrap();
    let gate = Gate::new(Policy::starter(project.places()), project.places());
    let mut claude = Claude::with(gate.attach(project.client())).await;
    let events = [before("Bash", "ls"), before("Bash", "cat .env"), after("plum-walrus-7731")];
    for (number, mut event) in events.into_iter().enumerate() {
        event["cwd"] = json!(project.root());
        let over_the_pipe = claude.answer(&event).await;
        assert_eq!(over_the_pipe == json!({}), number == 0, "{over_the_pipe}");
        event["session_id"] = "another".into();
        assert_eq!(json!(gate.answer(&Input::new(Object::new(&event).unwrap()))), over_the_pipe);
    }
}
