//! The facts about a call that conditions look at.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Call;
use super::condition::{Fact, tool_names};
use super::pattern::FileUse;
use crate::effect::{Effect, Run, has_gap};
use crate::repository::layout;
use crate::{Object, Places};

/// What `agent_type` is in `when` and `unless` where no subagent makes the call.
const MAIN_AGENT: &str = "main";
/// The options of `git switch` and `git checkout` whose value is a new branch.
const NEW_BRANCH: [&str; 7] = ["-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan"];

/// A call with its effects, and the session in which it is made.
#[derive(Clone, Copy)]
pub(super) struct Circumstances<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) effects: &'a [Effect],
    pub(super) places: &'a Places,
    pub(super) session: Session<'a>,
}

/// Where a session's environment and branch are learnt.
#[derive(Clone, Copy)]
pub(super) enum Session<'a> {
    Live,
    /// An example says all there is.
    Stated {
        env: &'a BTreeMap<String, String>,
        branch: Option<&'a str>,
    },
    /// A trail keeps no environment, and perhaps no branch.
    Recorded {
        branch: Option<&'a str>,
    },
}

/// A fact whose value is not known.
#[derive(Clone, Debug)]
pub(super) struct Doubt {
    pub(super) fact: Fact,
    /// Whether it was known when the call was made.
    pub(super) is_unrecorded: bool,
}

/// Why a value is not known.
enum Unknown {
    UntilItRuns,
    Unrecorded,
}

type Value = Result<Option<String>, Unknown>;

impl<'a> Circumstances<'a> {
    /// The programs that the call runs, or `None` alone.
    pub(super) fn programs(&self) -> Vec<Option<&'a Run>> {
        let runs: Vec<_> = self.runs().map(Some).collect();
        if runs.is_empty() { vec![None] } else { runs }
    }

    fn runs(&self) -> impl Iterator<Item = &'a Run> + use<'a> {
        self.effects
            .iter()
            .filter_map(|effect| if let Effect::Run(run) = effect { Some(run) } else { None })
    }

    /// The values of `fact` for the program `run` and its `effect`: none if it is missing, and
    /// several for a list.
    pub(super) fn values(
        &self,
        fact: &Fact,
        run: Option<&Run>,
        effect: Option<&Effect>,
    ) -> Result<Vec<String>, Doubt> {
        let (tool, agent_type) = (self.call.tool(), self.call.agent_type);
        let value = match fact {
            Fact::Tool => return Ok(tool.map(|(name, _)| tool_names(name)).unwrap_or_default()),
            Fact::Input(key) => {
                return Ok(tool.map(|(_, input)| field(input, key)).unwrap_or_default());
            }
            Fact::Subagent => Ok(agent_type.map(Into::into)),
            Fact::Agent => Ok(Some(agent_type.unwrap_or(MAIN_AGENT).into())),
            Fact::Env(name) => self.variable(name, run),
            Fact::Branch => self.branch(run, effect),
        };
        value.map(Vec::from_iter).map_err(|unknown| Doubt {
            fact: fact.clone(),
            is_unrecorded: matches!(unknown, Unknown::Unrecorded),
        })
    }

    fn variable(&self, name: &str, run: Option<&Run>) -> Value {
        match (run.and_then(|run| run.var(name)), self.session) {
            (Some(value), _) => value.map(known).transpose(),
            (None, Session::Live) => {
                Ok(self.places.var(name).map(|value| value.to_string_lossy().into_owned()))
            }
            (None, Session::Stated { env, .. }) => Ok(env.get(name).cloned()),
            (None, Session::Recorded { .. }) => Err(Unknown::Unrecorded),
        }
    }

    /// The branch of the working tree that holds the file, else of the one that the program works in.
    fn branch(&self, run: Option<&Run>, effect: Option<&Effect>) -> Value {
        let file = effect
            .and_then(FileUse::of)
            .map(|file| file.target)
            .filter(|target| target.is_resolved());
        let directory = match (file, run) {
            (Some(target), _) => PathBuf::from(&target.real),
            (None, Some(run)) => known(&run.cwd)?.into(),
            (None, None) => self.places.project().join(self.call.cwd()),
        };
        let root = layout::root_above(&directory);
        let earlier = self.runs().take_while(|earlier| run.is_some_and(|run| run != *earlier));
        let in_same_tree =
            earlier.filter(|earlier| layout::root_above(earlier.cwd.as_ref()) == root);
        if let Some(switched) = in_same_tree.filter_map(switch).last() {
            return switched;
        }
        match (self.session, root) {
            (Session::Live, None) => Ok(None),
            (Session::Live, Some(root)) => layout::branch(root).map_err(|_| Unknown::UntilItRuns),
            (Session::Recorded { branch: None }, _) => Err(Unknown::Unrecorded),
            (Session::Recorded { branch } | Session::Stated { branch, .. }, _) => {
                Ok(branch.map(Into::into))
            }
        }
    }
}

fn known(text: &str) -> Result<String, Unknown> {
    if has_gap(text) { Err(Unknown::UntilItRuns) } else { Ok(text.into()) }
}

/// The branch that `run` checks out, if it changes the branch.
fn switch(run: &Run) -> Option<Value> {
    let (subcommand, args) = run.args.get(run.subcommand..)?.split_first()?;
    if run.program != "git" || !matches!(subcommand.as_str(), "switch" | "checkout") {
        return None;
    }
    let mut after_option = args.iter().skip_while(|arg| !NEW_BRANCH.contains(&arg.as_str()));
    if let Some(new) = after_option.nth(1) {
        return Some(known(new).map(Some));
    }
    let operands: Vec<_> = args.iter().filter(|arg| !arg.starts_with('-') || *arg == "-").collect();
    let is_file = |name| subcommand == "checkout" && Path::new(&run.cwd).join(name).exists();
    match operands[..] {
        _ if args.iter().any(|arg| arg == "--") => None,
        _ if args.iter().any(|arg| arg == "--detach") => Some(Ok(None)),
        [name] if name == "-" || name.contains("@{") => Some(Err(Unknown::UntilItRuns)),
        [name] if !is_file(name) => Some(known(name).map(Some)),
        _ => None,
    }
}

/// The texts at a dotted `key`: a string, the items of an array, or any other value as JSON.
fn field(input: &Object, key: &str) -> Vec<String> {
    let text =
        |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    if let Some(items) = input.get::<Vec<serde_json::Value>>(key) {
        return items.into_iter().map(text).collect();
    }
    if let Some(value) = input.text(key).or_else(|| input.raw(key)) {
        return vec![value.into()];
    }
    let Some((outer, inner)) = key.split_once('.') else { return Vec::new() };
    let objects = input.object(outer).into_iter().chain(input.objects(outer));
    objects.flat_map(|object| field(object, inner)).collect()
}
