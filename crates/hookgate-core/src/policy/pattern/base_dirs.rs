//! The directories that a path pattern may start from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hookgate_effects::{Access, Effect, Extent, real_path};

use crate::Places;
use crate::places::{Granted, Workspace};
use crate::policy::rulebook::packs;

/// Where in the home programs keep their configuration and their data, on Linux and on macOS.
const USUAL_CONFIG: [&str; 3] = [".config", "Library/Application Support", "Library/Preferences"];
const USUAL_DATA: [&str; 2] = [".local/share", "Library/Application Support"];

/// Those before `Project` stay the same while a policy lives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Base {
    Root,
    Home,
    Config,
    Data,
    Temp,
    Claude,
    Start,
    Credentials,
    Path,
    Memory,
    Project,
    Worktree,
}

impl Base {
    pub(super) const NAMED: [(&str, Self); 11] = [
        ("~", Self::Home),
        ("{project}", Self::Project),
        ("{config}", Self::Config),
        ("{data}", Self::Data),
        ("{temp}", Self::Temp),
        ("{claude}", Self::Claude),
        ("{start}", Self::Start),
        ("{worktree}", Self::Worktree),
        ("{memory}", Self::Memory),
        ("{credentials}", Self::Credentials),
        ("{path}", Self::Path),
    ];

    /// Whether its name alone also stands for all that lies beneath it.
    pub(super) fn is_tree(self) -> bool {
        matches!(self, Self::Worktree | Self::Memory | Self::Credentials)
    }
}

/// Each base with and without its links followed, found when a pattern first needs it.
///
/// Worktrees come and go while a policy lives, so each question gets a [`renewed`](Self::renewed)
/// value, which shares the rest.
#[derive(Clone, Debug)]
pub(in crate::policy) struct BaseDirs {
    lasting: Arc<Lasting>,
    /// The worktrees that the call would add.
    new_worktrees: Vec<String>,
    roots: OnceLock<Roots>,
}

#[derive(Debug)]
struct Lasting {
    places: Places,
    granted: Granted,
    spellings: [OnceLock<Vec<String>>; Base::Project as usize],
    /// The spellings of the paths in each variable that a pattern has needed.
    variables: Mutex<BTreeMap<String, Vec<String>>>,
}

#[derive(Clone, Debug)]
struct Roots {
    all: Vec<String>,
    /// The linked worktrees, but for the session's own.
    removable: Vec<String>,
}

impl BaseDirs {
    pub(in crate::policy) fn new(places: &Places, granted: &Granted) -> Self {
        let (places, granted) = (places.clone(), granted.clone());
        let (spellings, variables) = Default::default();
        let lasting = Arc::new(Lasting { places, granted, spellings, variables });
        Self { lasting, new_worktrees: Vec::new(), roots: OnceLock::new() }
    }

    /// The directories as they are now, and as a call with these effects would leave them.
    pub(in crate::policy) fn renewed(&self, effects: &[Effect]) -> Self {
        let new_worktrees = effects.iter().filter_map(|effect| match effect {
            Effect::Worktree(root) if self.may_become_worktree(root.as_ref()) => {
                Some(root.as_str().into())
            }
            _ => None,
        });
        let (lasting, roots) = (Arc::clone(&self.lasting), OnceLock::new());
        Self { lasting, new_worktrees: new_worktrees.collect(), roots }
    }

    /// Git refuses a directory that has files. A checkout among the user's hidden files, or the
    /// system's, is no ordinary work.
    fn may_become_worktree(&self, root: &Path) -> bool {
        let places = self.places();
        let home = self.of(Base::Home).iter().map(Path::new);
        let mut beneath = home
            .chain(places.repository().parent())
            .filter_map(|top| root.strip_prefix(top).ok().map(Path::to_string_lossy));
        beneath.any(|rest| !rest.starts_with('.') || rest.contains("worktree"))
            && !fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_some())
    }

    /// Adding or removing a whole worktree changes none of the project's files, so for such an
    /// effect that worktree is no root.
    pub(in crate::policy) fn for_effect(&self, effect: &Effect) -> Cow<'_, Self> {
        let (whole, target) = match effect {
            Effect::File(_, target) if target.extent == Extent::One => return Cow::Borrowed(self),
            Effect::File(Access::Delete, target) => (&self.roots().removable, target),
            Effect::File(Access::Write, target) => (&self.new_worktrees, target),
            _ => return Cow::Borrowed(self),
        };
        let is_whole = |root: &String| {
            Path::new(root).starts_with(&target.real)
                && (target.real != **root || matches!(target.extent, Extent::Tree(_)))
                && whole.contains(root)
        };
        if !whole.iter().any(is_whole) {
            return Cow::Borrowed(self);
        }
        let mut roots = self.roots().clone();
        roots.all.retain(|root| !is_whole(root));
        Cow::Owned(Self { roots: roots.into(), ..self.clone() })
    }

    pub(in crate::policy) fn places(&self) -> &Places {
        &self.lasting.places
    }

    /// Whether the real path `path` lies in the workspace.
    pub(in crate::policy) fn is_in_workspace(&self, path: &Path) -> bool {
        self.roots().all.iter().any(|root| path.starts_with(root))
    }

    /// Whether the project or the home lies in `directory`.
    pub(super) fn holds_own(&self, directory: &str, case: super::Case) -> bool {
        let project = self.places().project().to_string_lossy();
        let mut own = self.of(Base::Home).iter().map(String::as_str).chain([&*project]);
        own.any(|own| case.beneath(&case.fold(own), directory).is_some())
    }

    pub(super) fn of(&self, base: Base) -> &[String] {
        match base {
            Base::Project => &self.roots().all,
            Base::Worktree => &self.roots().removable,
            _ => self.lasting.spellings[base as usize].get_or_init(|| spellings(&self.find(base))),
        }
    }

    /// The paths in the variable `name`, which may list several as `KUBECONFIG` does. A relative one
    /// starts where the session does, since the programs that read it are run there.
    pub(super) fn of_variable(&self, name: &str) -> Vec<String> {
        let mut known = self.lasting.variables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(paths) = known.get(name) {
            return paths.clone();
        }
        let list = self.places().var(name).unwrap_or_default();
        // An empty item, or `/dev/null`, is a way to have no such file.
        let is_named =
            |path: &PathBuf| !path.as_os_str().is_empty() && !path.starts_with("/dev/null");
        let paths = std::env::split_paths(&list).filter(is_named);
        let paths = spellings(&Vec::from_iter(paths.map(|path| self.places().start().join(path))));
        known.insert(name.into(), paths.clone());
        paths
    }

    /// Where programs keep one kind of their files: where `variable` says, and in the `usual` places.
    fn program_directories(&self, variable: &str, usual: &[&str]) -> Vec<PathBuf> {
        let places = self.places();
        let named = places.var(variable).map(PathBuf::from).filter(|path| path.is_absolute());
        usual.iter().map(|name| places.home().join(name)).chain(named).collect()
    }

    /// The secret files of the built-in rules that a variable has moved.
    fn moved_credentials(&self) -> Vec<PathBuf> {
        let rules = packs::secret().iter().filter_map(|rule| rule.paths());
        rules.flat_map(|paths| paths.moved_by_variables(self)).map(PathBuf::from).collect()
    }

    fn find(&self, base: Base) -> Vec<PathBuf> {
        let places = self.places();
        match base {
            Base::Home => vec![places.home().into()],
            Base::Config => self.program_directories("XDG_CONFIG_HOME", &USUAL_CONFIG),
            Base::Data => self.program_directories("XDG_DATA_HOME", &USUAL_DATA),
            Base::Temp => places.temp().into(),
            Base::Claude => vec![places.claude_config().into()],
            Base::Start => vec![places.start().into()],
            Base::Credentials => self.moved_credentials(),
            Base::Memory => self.lasting.granted.memory(places),
            Base::Path => std::env::split_paths(&places.var("PATH").unwrap_or_default())
                .filter(|directory| directory.is_absolute())
                .collect(),
            Base::Root | Base::Project | Base::Worktree => vec!["/".into()],
        }
    }

    fn roots(&self) -> &Roots {
        self.roots.get_or_init(|| {
            let places = self.places();
            let workspace = Workspace::with(places, &self.lasting.granted);
            let text = |root: &Path| root.to_string_lossy().into_owned();
            let linked = workspace.worktrees().iter().map(PathBuf::as_path);
            let others =
                linked.filter(|root| ![places.project(), places.repository()].contains(root));
            let new = || self.new_worktrees.iter().cloned();
            Roots {
                all: workspace.roots().map(text).chain(new()).collect(),
                removable: others.map(text).chain(new()).collect(),
            }
        })
    }
}

/// Each path as it is, and with its links followed.
pub(super) fn spellings(paths: &[impl AsRef<Path>]) -> Vec<String> {
    let mut spellings = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        for spelling in [&real_path(path), path].map(|path| path.to_string_lossy().into_owned()) {
            if !spellings.contains(&spelling) {
                spellings.push(spelling);
            }
        }
    }
    spellings
}
