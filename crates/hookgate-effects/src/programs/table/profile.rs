//! The columns of the table that describe a program as a whole, and not its arguments.

use super::row::{Row, TextHandling};

/// What the table says of one run, for those who take snapshots, mask secrets or confine it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Profile {
    pub(crate) reach: FileReach,
    pub(crate) behaviours: Vec<Behaviour>,
    /// Whether its row says `is:sender`.
    pub(crate) is_sender: bool,
}

impl Profile {
    /// What the row of `program` says, whatever its options and subcommand.
    pub(crate) fn of_program(program: &str) -> Self {
        let mut profile = Self::default();
        if let Some(row) = Row::of(program) {
            profile.add(&row, |_| false);
        }
        profile
    }

    /// Takes over what a row says of a run whose options are those that it `has`.
    pub(super) fn add(&mut self, row: &Row, has: impl Fn(&'static str) -> bool) {
        self.reach = row.reach.unwrap_or(self.reach);
        self.is_sender = row.text_handling == TextHandling::Sender;
        for &(behaviour, option) in &row.behaviours {
            if option.is_none_or(&has) {
                self.behaviours.push(behaviour);
            }
        }
    }
}

/// What a program may change. A subcommand whose row does not say has the reach of its program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileReach {
    /// `reach:named`: only the files that the call's effects name.
    NamedFiles,
    /// `reach:files`: other files too, but it runs no script or build.
    OtherFiles,
    /// It may run any code.
    #[default]
    Anything,
}

pub(super) const REACHES: [(&str, FileReach); 2] =
    [("named", FileReach::NamedFiles), ("files", FileReach::OtherFiles)];

/// Something that a program does beside working on its arguments. See [`Run::does`](crate::Run::does).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Behaviour {
    /// It mounts or gains privileges, as `sudo` and `podman` do.
    GainsPrivileges,
    /// It looks into other processes, as `lsof` does.
    InspectsProcesses,
    /// It replaces a file by renaming another over it, as `sed -i` does.
    ReplacesByRename,
    /// It makes commits or tags, which git may be set up to sign.
    MaySign,
    /// It works on GnuPG's key ring.
    UsesKeyRing,
    /// It has git rewrite files of the working tree that the call does not name.
    ChecksOutFiles,
    /// It prints the text of files from git's history.
    ShowsHistory,
    /// It saves its arguments in its own settings, as `git config` does.
    SavesArguments,
    /// It puts each `NAME=value` among its arguments into the environment, as `make` does.
    ExportsAssignments,
    /// Its first operand names a task, and may hold a colon, as in `rake db:drop`.
    RunsTasks,
    /// Its subcommands `create` and `delete` work on named things, as those of `kubectl` do.
    ManagesObjects,
}

pub(super) const BEHAVIOURS: &[(&str, Behaviour)] = &[
    ("gain-privileges", Behaviour::GainsPrivileges),
    ("inspect-processes", Behaviour::InspectsProcesses),
    ("replace-by-rename", Behaviour::ReplacesByRename),
    ("sign", Behaviour::MaySign),
    ("use-key-ring", Behaviour::UsesKeyRing),
    ("check-out", Behaviour::ChecksOutFiles),
    ("show-history", Behaviour::ShowsHistory),
    ("save-arguments", Behaviour::SavesArguments),
    ("export-assignments", Behaviour::ExportsAssignments),
    ("run-tasks", Behaviour::RunsTasks),
    ("manage-objects", Behaviour::ManagesObjects),
];
