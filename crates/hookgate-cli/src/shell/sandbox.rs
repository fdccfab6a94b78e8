//! Keeps git and builds working inside Claude Code's sandbox, and checks that the sandbox is the one
//! which the policy asks for.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::ensure;
use hookgate::Places;
use hookgate_core::guard::sandbox;
use hookgate_core::policy::Policy;
use tempfile::NamedTempFile;

/// The variable that the sandbox sets for each command in it.
const INSIDE: &str = "SANDBOX_RUNTIME";

/// The variable that names the one temp directory in which it lets every command write.
const WRITABLE_TEMP: &str = "CLAUDE_TMPDIR";

/// The sandbox also has programs pass its proxy by for private networks, which they then cannot reach.
const OWN_LOOPBACK: &str = "localhost,127.0.0.1,::1";

/// Fails unless Claude Code has been given the sandbox for the policy as it is now.
pub(super) fn ensure_current(policy: &Policy) -> anyhow::Result<()> {
    if !policy.sandboxes() {
        return Ok(());
    }
    let given = env::var(sandbox::VARIABLE).unwrap_or_default();
    ensure!(
        given.starts_with(&policy.host_limits().digest()),
        "the policy says `sandbox = true`, and this session's sandbox does not have its rules about \
         hosts. Ask the user to run `hookgate init`, if they use that, and to start the session again"
    );
    Ok(())
}

/// What a command needs in order to work in the sandbox. The default is for one outside.
#[derive(Default)]
pub(super) struct Adjustments {
    /// What the shell has to run before the command.
    pub(super) preamble: String,
    _excludes: Option<NamedTempFile>,
}

impl Adjustments {
    pub(super) fn new(policy: &Policy, places: &Places) -> anyhow::Result<Self> {
        let mut adjustments = Self::default();
        if env::var_os(INSIDE).is_none() {
            return Ok(adjustments);
        }
        if policy.sandboxes() {
            adjustments.preamble =
                format!("export NO_PROXY={OWN_LOOPBACK} no_proxy={OWN_LOOPBACK}; ");
        }
        let stand_ins = stand_ins(places);
        if stand_ins.is_empty() {
            return Ok(adjustments);
        }
        let temp = env::var_os(WRITABLE_TEMP).map_or_else(env::temp_dir, PathBuf::from);
        let mut excludes = NamedTempFile::new_in(temp)?;
        excludes.write_all(&users_excludes(places))?;
        for path in stand_ins {
            write!(excludes, "\n/{}", path.display())?;
        }
        let index: usize = env::var("GIT_CONFIG_COUNT").map_or(Ok(0), |count| count.parse())?;
        let path = excludes.path().to_string_lossy();
        adjustments.preamble += &format!(
            "export GIT_CONFIG_COUNT={} GIT_CONFIG_KEY_{index}=core.excludesFile \
             GIT_CONFIG_VALUE_{index}={}; ",
            index + 1,
            shlex::try_quote(&path)?
        );
        Ok(Self { _excludes: Some(excludes), ..adjustments })
    }
}

/// The devices that the sandbox has put where a command must not make a file, such as `.bashrc`.
/// They would make `git add -A` fail. Each is given by its path in the project.
fn stand_ins(places: &Places) -> BTreeSet<PathBuf> {
    let cwd = env::current_dir().unwrap_or_default();
    let mut paths = BTreeSet::new();
    for root in [places.project(), places.start(), &cwd] {
        let entries = [root.into(), root.join(".claude")].into_iter().flat_map(fs::read_dir);
        for path in entries.flatten().flatten().map(|entry| entry.path()) {
            // The directory's own entry tells only of the file beneath the mount.
            let is_device = path.symlink_metadata().is_ok_and(|it| it.file_type().is_char_device());
            if is_device && let Ok(inside) = path.strip_prefix(places.project()) {
                paths.insert(inside.to_owned());
            }
        }
    }
    paths
}

/// The patterns that git would have ignored without our file. Most users have none.
fn users_excludes(places: &Places) -> Vec<u8> {
    let config = places.var("XDG_CONFIG_HOME").map_or(places.home().join(".config"), Into::into);
    let mut git = Command::new("git");
    git.args(["config", "--path", "--default"]).arg(config.join("git/ignore"));
    let Ok(output) = git.arg("core.excludesFile").output() else { return Vec::new() };
    fs::read(Path::new(String::from_utf8_lossy(&output.stdout).trim_end())).unwrap_or_default()
}
