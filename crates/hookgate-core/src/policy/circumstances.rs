//! The facts about a call that conditions look at.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookgate_effects::repository::{Repository, branch_at, layout};
use hookgate_effects::{Effect, Run, Text, Walk};
use hookgate_sdk::Object;

use super::branch::Switch;
use super::condition::Fact;
use super::pattern::FileUse;
use super::push::Push;
use super::{Call, variables};
use crate::Places;

/// What `agent_type` is in `when` and `unless` where no subagent makes the call.
const MAIN_AGENT: &str = "main";

/// A call with its effects, and the session in which it is made.
#[derive(Clone, Copy)]
pub(super) struct Circumstances<'a> {
    pub(super) call: &'a Call<'a>,
    pub(super) effects: &'a [Effect],
    pub(super) places: &'a Places,
    pub(super) session: Session<'a>,
    /// The searches of trees that all rules make for this call share its limits.
    pub(super) walk: &'a Walk,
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
    pub(super) cause: Unknown,
}

/// Why a value is not known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Unknown {
    UntilItRuns,
    /// It was known when the call was made.
    Unrecorded,
    /// It is compared with a number, and is none.
    NoNumber,
}

type Values = Result<Vec<String>, Unknown>;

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
            Fact::Tool => return Ok(self.call.tool_names()),
            Fact::Input(key) => {
                return Ok(tool.map(|(_, input)| field(input, key)).unwrap_or_default());
            }
            Fact::Subagent => Ok(Vec::from_iter(agent_type.map(Into::into))),
            Fact::Agent => Ok(vec![agent_type.unwrap_or(MAIN_AGENT).into()]),
            Fact::Env(name) => self.variable(name, run).map(Vec::from_iter),
            Fact::Branch => self.branches(run, effect),
            Fact::PushesDefaultBranch => self.pushes_default_branch(run),
            Fact::StaysInWorkspace => self.stays_in_workspace(run).map(|it| vec![it.to_string()]),
        };
        value.map_err(|cause| Doubt { fact: fact.clone(), cause })
    }

    /// Whether the program works in the workspace, and no argument of it could name a path outside.
    fn stays_in_workspace(&self, run: Option<&Run>) -> Result<bool, Unknown> {
        let Some(run) = run else { return Ok(true) };
        let cwd = PathBuf::from(known(&run.cwd)?);
        let workspace = self.places.workspace();
        let is_inside = |path: &str| {
            let real = self.places.resolve(&cwd, Path::new(path));
            workspace.root_of(&real).is_some()
        };
        for arg in &run.args {
            let arg = known(arg)?;
            if !is_inside(&arg) || arg.split_once('=').is_some_and(|(_, value)| !is_inside(value)) {
                return Ok(false);
            }
        }
        Ok(is_inside("."))
    }

    fn pushes_default_branch(&self, run: Option<&Run>) -> Values {
        let Some((run, push)) = run.and_then(|run| Some((run, Push::of(run)?))) else {
            return Ok(vec![false.to_string()]);
        };
        let repository = match self.session {
            Session::Stated { .. } => None,
            _ => Repository::holding(run.cwd.as_ref(), self.places.home()),
        };
        let current = self.branches(Some(run), None);
        match push.changes_default_branch(repository.as_ref(), || current.clone().ok()) {
            Some(changes) => Ok(vec![changes.to_string()]),
            None => Err(current.err().unwrap_or(Unknown::UntilItRuns)),
        }
    }

    fn variable(&self, name: &str, run: Option<&Run>) -> Result<Option<String>, Unknown> {
        match (run.and_then(|run| run.var(name)), self.session) {
            (Some(value), _) => value.as_ref().map(known).transpose(),
            (None, Session::Live) => {
                let value = variables::in_session(name, self.call.session_id, self.places);
                value.as_ref().map(known).transpose()
            }
            (None, Session::Stated { env, .. }) => Ok(env.get(name).cloned()),
            (None, Session::Recorded { .. }) => Err(Unknown::Unrecorded),
        }
    }

    /// The branches that the working tree may be on which holds the file, or else the program.
    fn branches(&self, run: Option<&Run>, effect: Option<&Effect>) -> Values {
        let file = effect
            .and_then(FileUse::of)
            .map(|file| file.target)
            .filter(|target| target.is_resolved());
        let directory = match (file, run) {
            (Some(target), _) => PathBuf::from(&target.real),
            (None, Some(run)) => known(&run.cwd)?.into(),
            (None, None) => self.places.project().join(self.call.cwd()),
        };
        let earlier = self.runs().take_while(|earlier| run.is_some_and(|run| run != *earlier));
        let earlier = Vec::from_iter(earlier);
        let root = self.root_above(&directory);
        let mut branches = Vec::new();
        for (at, run) in earlier.iter().enumerate().rev() {
            let here = Switch::of(run).filter(|_| self.root_above(run.cwd.as_ref()) == root);
            let Some(switch) = here.or_else(|| Switch::of_worktree(run, root?)) else { continue };
            match switch {
                Switch::To(name) | Switch::Creates(name) | Switch::Forces(name) => {
                    branches.push(name.to_owned())
                }
                Switch::Detaches => {}
                Switch::Unknown => return Err(Unknown::UntilItRuns),
            }
            // The command may go on after a switch that has failed.
            let live = root.filter(|_| matches!(self.session, Session::Live));
            if !live.is_some_and(|root| switch.may_fail(root, &earlier[..at])) {
                return Ok(branches);
            }
        }
        branches.extend(match (self.session, root) {
            (Session::Live, None) => None,
            (Session::Live, Some(root)) => branch_at(root).map_err(|_| Unknown::UntilItRuns)?,
            (Session::Recorded { branch: None }, _) => return Err(Unknown::Unrecorded),
            (Session::Recorded { branch } | Session::Stated { branch, .. }, _) => {
                branch.map(Into::into)
            }
        });
        Ok(branches)
    }

    /// The root of the working tree that holds `directory`, which the call may itself add.
    fn root_above<'p>(&'p self, directory: &'p Path) -> Option<&'p Path> {
        let added = self.effects.iter().find_map(|effect| match effect {
            Effect::Worktree(root) if directory.starts_with(root) => Some(root.as_ref()),
            _ => None,
        });
        added.or_else(|| layout::root_above(directory))
    }
}

fn known(text: &Text) -> Result<String, Unknown> {
    text.known().map(Into::into).ok_or(Unknown::UntilItRuns)
}

/// The texts at a dotted `key`: a string, the items of an array, or any other value as JSON.
pub(super) fn field(input: &Object, key: &str) -> Vec<String> {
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
