//! The keys of a policy file. The reader accepts these, and the JSON Schema is made from them.

use hookgate_sdk::Decision;

pub(super) const VERSION: i64 = 1;

pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) is_required: bool,
    pub(super) about: &'static str,
}

pub(super) enum Shape {
    Version,
    Flag,
    True,
    /// A whole number that is not negative.
    Count,
    Text,
    /// A list of texts that is not empty.
    List,
    Choice(fn() -> Vec<&'static str>),
    Table(&'static [Key]),
    /// A table with keys of the user's choice.
    Map(&'static Shape),
    /// Lists, `above` and `below` under the names of an input's fields, in nested tables too.
    Fields,
    Array(&'static Shape),
    Either(&'static Shape, &'static Shape),
    Any,
}

const fn key(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, is_required: false, about }
}

const fn required(name: &'static str, shape: Shape, about: &'static str) -> Key {
    Key { name, shape, is_required: true, about }
}

fn names<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|(name, _)| *name).collect()
}

pub(super) const DECISIONS: [(&str, Decision); 4] = [
    ("deny", Decision::Deny),
    ("defer", Decision::Defer),
    ("ask", Decision::Ask),
    ("allow", Decision::Allow),
];
pub(super) const CANNOT_TELL: [(&str, Option<Decision>); 4] = restrictions_or("pass");
pub(super) const OVERRIDDEN: [(&str, Option<Decision>); 4] = restrictions_or("off");
/// Whether a rule only records.
pub(super) const MODES: [(&str, bool); 2] = [("enforce", false), ("observe", true)];

const fn restrictions_or(none: &'static str) -> [(&'static str, Option<Decision>); 4] {
    [
        ("deny", Some(Decision::Deny)),
        ("defer", Some(Decision::Defer)),
        ("ask", Some(Decision::Ask)),
        (none, None),
    ]
}

const MODE: Shape = Shape::Choice(|| names(&MODES));
const EXAMPLE_LIST: Shape = Shape::Array(&Shape::Either(&Shape::Text, &Shape::Table(EXAMPLE)));

pub(super) const FILE: &[Key] = &[
    required("version", Shape::Version, "The format's version"),
    key("include", Shape::List, "Other policy files, relative to this one, and `hookgate:` sets"),
    key("mode", MODE, "With `observe`, this file and its includes only record"),
    key(
        "cannot_tell",
        Shape::Choice(|| names(&CANNOT_TELL)),
        "For a call that cannot be worked out",
    ),
    key("mask_secrets", Shape::Flag, "Whether secrets in tool output are masked"),
    key("not_secret", Shape::List, "Names whose values are not masked"),
    key("confine", Shape::Flag, "Whether the kernel protects outside files"),
    key("sandbox", Shape::Flag, "Whether Claude Code's sandbox enforces the rules about hosts"),
    key("undo", Shape::Flag, "Whether undo points are taken"),
    key("undo_budget", Shape::Text, "How much of the ignored files undo keeps, such as `2GiB`"),
    key("tool", Shape::Map(&Shape::Table(TOOL)), "Says what an application's own tools do"),
    key("override", Shape::Map(&Shape::Table(OVERRIDE)), "Amends built-in and included rules"),
    key("rule", Shape::Array(&Shape::Table(RULE)), "The rules. The strictest wins"),
];

const FIELD_NAMES: Shape = Shape::Either(&Shape::Text, &Shape::List);

pub(super) const TOOL: &[Key] = &[
    key("command", FIELD_NAMES, "The field of the input that is a shell command"),
    key("read", FIELD_NAMES, "The field that is a path which the tool reads"),
    key("write", FIELD_NAMES, "The field that is a path which the tool writes"),
    key("delete", FIELD_NAMES, "The field that is a path which the tool deletes"),
    key("fetch", FIELD_NAMES, "The field that is a URL which the tool requests"),
    key("local", Shape::Flag, "Whether its paths are this machine's"),
    key("mask", Shape::Flag, "With `false`, only known secrets are masked in its results"),
];

pub(super) const OVERRIDE: &[Key] = &[
    key("decision", Shape::Choice(|| names(&OVERRIDDEN)), "Replaces the rule's decision"),
    key("except", Shape::List, "More patterns that the rule leaves alone"),
    key("reason", Shape::Text, "Replaces the rule's reason"),
];

pub(super) const RULE: &[Key] = &[
    required("id", Shape::Text, "One word. A built-in rule's id replaces that rule"),
    required("decision", Shape::Choice(|| names(&DECISIONS)), "What a matching call gets"),
    key("reason", Shape::Text, "What to do instead, for the model"),
    key("mode", MODE, "With `observe`, the rule only records"),
    key("read", Shape::List, "Paths that the call would read"),
    key("reveal", Shape::List, "Paths whose text would get out"),
    key("write", Shape::List, "Paths that the call would write"),
    key("delete", Shape::List, "Paths that the call would delete"),
    key("run", Shape::List, "Commands that the call would run"),
    key("fetch", Shape::List, "Hosts that the call would reach"),
    key("run_download", Shape::True, "Text from the network is run as code"),
    key("loses_work", Shape::True, "Git could not bring back what is discarded"),
    key("except", Shape::List, "Patterns that the rule leaves alone"),
    key("except_harmless", Shape::List, "Paths left alone while they hold no secret"),
    key("also_mask", Shape::List, "Paths that may be read, whose secrets are masked"),
    key("tool", Shape::List, "Wildcards for the tool's name"),
    key("input", Shape::Fields, "Wildcards for fields of the tool's input"),
    key("agent_type", Shape::List, "Wildcards for the kind of subagent"),
    key("when", Shape::Table(CONDITIONS), "The rule applies only if all of these hold"),
    key("unless", Shape::Table(CONDITIONS), "The rule does not apply if all of these hold"),
    key("allowance", Shape::Count, "How many such calls a session makes before the rule applies"),
    key("secret", Shape::Flag, "Whether the values in its files are masked"),
    key("examples", Shape::Table(EXAMPLES), "Calls that `hookgate check` tries"),
];

pub(super) const CONDITIONS: &[Key] = &[
    key("env", Shape::Map(&Shape::List), "Wildcards for environment variables"),
    key("input", Shape::Fields, "Wildcards for fields of the tool's input"),
    key("branch", Shape::List, "Wildcards for the branch that is checked out"),
    key("agent_type", Shape::List, "Wildcards for the kind of subagent, or `main`"),
    key("pushes_default_branch", Shape::Flag, "Whether a `git push` changes the default branch"),
    key("stays_in_workspace", Shape::Flag, "Whether a program names no path outside the workspace"),
    key("after", Shape::Table(AFTER), "A call that the session has made before"),
];

pub(super) const AFTER: &[Key] = &[
    key("tool", Shape::List, "Wildcards for the earlier call's tool"),
    key("run", Shape::List, "Commands that the earlier call ran"),
    key("read", Shape::List, "Paths that the earlier call read"),
    key("fetch", Shape::List, "Hosts that the earlier call reached"),
    key("unchanged", Shape::Flag, "No file has changed since the earlier call succeeded"),
];

pub(super) const EXAMPLES: &[Key] = &[
    key("match", EXAMPLE_LIST, "Calls that the rule must match"),
    key("pass", EXAMPLE_LIST, "Calls that the rule must leave alone"),
];

pub(super) const EXAMPLE: &[Key] = &[
    key("command", Shape::Text, "A shell command, in place of `tool` and `input`"),
    key("tool", Shape::Text, "The tool's name"),
    key("input", Shape::Map(&Shape::Any), "The tool's input"),
    key("agent_type", Shape::Text, "The kind of subagent that makes the call"),
    key("env", Shape::Map(&Shape::Text), "The session's environment"),
    key("branch", Shape::Text, "The branch that is checked out"),
    key("after", EARLIER_CALLS, "The calls that the session has made before, in order"),
];

const EARLIER_CALLS: Shape =
    Shape::Array(&Shape::Either(&Shape::Text, &Shape::Table(EARLIER_CALL)));

pub(super) const EARLIER_CALL: &[Key] = &[
    key("command", Shape::Text, "A shell command, in place of `tool` and `input`"),
    key("tool", Shape::Text, "The tool's name"),
    key("input", Shape::Map(&Shape::Any), "The tool's input"),
    key("failed", Shape::Flag, "Whether the call failed"),
];
