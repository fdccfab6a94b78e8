//! The branches that a working tree may be on, after the commands of git that a call has run.

use std::path::Path;

use hookgate_effects::repository::has_ref_at;
use hookgate_effects::{Run, Text};

/// The options whose value is a branch that must be new, and those that also take an old one.
const CREATING: [&str; 4] = ["-b", "-c", "--create", "--orphan"];
const RESETTING: [&str; 3] = ["-B", "-C", "--force-create"];

/// Where a command leaves a working tree.
pub(super) enum Switch<'r> {
    /// To a branch that has to exist.
    To(&'r str),
    /// To one that must not.
    Creates(&'r str),
    /// To a branch, whatever there is.
    Forces(&'r str),
    Detaches,
    Unknown,
}

impl<'r> Switch<'r> {
    /// What `run` does to the branch of the working tree that it runs in, if anything.
    pub(super) fn of(run: &'r Run) -> Option<Self> {
        let (subcommand, args) = run.args.get(run.subcommand..)?.split_first()?;
        let has = |options: &[&str]| args.iter().any(|arg| options.contains(&arg.as_str()));
        let switch = match (run.program.as_str(), subcommand.as_str(), &operands(args)[..]) {
            ("gh", "pr", ["checkout", ..]) | ("git", "symbolic-ref", ["HEAD", _]) => Self::Unknown,
            ("git", "branch", [new]) if has(&["-m", "-M", "--move"]) => Self::Forces(new),
            ("git", "rebase", [_, branch]) if !has(&["--onto"]) => Self::To(branch),
            ("git", "rebase", [_, _, branch]) => Self::To(branch),
            ("git", "switch" | "checkout", names) => match (Self::by_option(args), names) {
                (Some(switch), _) => switch,
                _ if has(&["--"]) => return None,
                _ if has(&["--detach"]) => Self::Detaches,
                (_, [name]) if *name == "-" || name.contains("@{") => Self::Unknown,
                (_, [name])
                    if subcommand == "switch" || !Path::new(&run.cwd).join(name).exists() =>
                {
                    Self::To(name)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(switch.if_known(args))
    }

    /// What `run` checks out in the new worktree at `root`, if it adds that one.
    pub(super) fn of_worktree(run: &'r Run, root: &Path) -> Option<Self> {
        let args = run.args.get(run.subcommand..).filter(|_| run.program == "git")?;
        let ["worktree", "add", ref rest @ ..] = operands(args)[..] else { return None };
        let name = |path: &'r str| path.trim_end_matches('/').rsplit('/').next();
        let at =
            rest.iter().position(|path| name(path).is_some_and(|name| root.ends_with(name)))?;
        let switch = match Self::by_option(args) {
            Some(Self::Creates(branch) | Self::Forces(branch)) => Self::Forces(branch),
            _ if args.iter().any(|arg| arg == "--detach") => Self::Detaches,
            _ => Self::Forces(rest.get(at + 1).copied().or(name(rest[at]))?),
        };
        Some(switch.if_known(args))
    }

    fn by_option(args: &'r [Text]) -> Option<Self> {
        args.windows(2).find_map(|pair| match pair[0].as_str() {
            option if CREATING.contains(&option) => Some(Self::Creates(pair[1].as_str())),
            option => RESETTING.contains(&option).then(|| Self::Forces(pair[1].as_str())),
        })
    }

    fn if_known(self, args: &[Text]) -> Self {
        let has_gap = |name| args.iter().any(|arg| arg.has_gap() && arg.as_str().contains(name));
        match self {
            Self::To(name) | Self::Creates(name) | Self::Forces(name) if has_gap(name) => {
                Self::Unknown
            }
            switch => switch,
        }
    }

    /// Whether git would refuse it in the tree at `root`, after the call's `earlier` programs.
    pub(super) fn may_fail(&self, root: &Path, earlier: &[&Run]) -> bool {
        let is_named = |name| earlier.iter().any(|run| run.args.iter().any(|arg| arg == name));
        // `None` if git cannot say, in which case the switch may fail either way.
        let has = |kind, name| has_ref_at(root, &format!("refs/{kind}/{name}")).ok();
        match *self {
            Self::To(name) => {
                !is_named(name)
                    && has("heads", name) != Some(true)
                    && has("remotes/origin", name) != Some(true)
            }
            Self::Creates(name) => has("heads", name) != Some(false),
            Self::Forces(_) | Self::Detaches | Self::Unknown => false,
        }
    }
}

fn operands(args: &[Text]) -> Vec<&str> {
    args.iter().map(Text::as_str).filter(|arg| !arg.starts_with('-') || *arg == "-").collect()
}
