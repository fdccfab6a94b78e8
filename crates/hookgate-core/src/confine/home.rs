//! The directories that tools keep for themselves, mostly in the home directory.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Places, executable};

/// Hidden directories that hold the user's own things.
pub(super) const PROTECTED: [&str; 5] = [".ssh", ".gnupg", ".password-store", ".git", ".dotfiles"];

/// Tools' directories that are not hidden.
const VISIBLE: &str = "go sdk snap miniconda3 anaconda3 miniforge3 mambaforge micromamba R perl5 \
    vcpkg flutter Android node_modules google-cloud-sdk";

/// Variables that move a directory which its tool makes when it first needs it.
const CACHES: &str = "XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME CARGO_HOME CARGO_TARGET_DIR \
    SCCACHE_DIR CCACHE_DIR GOPATH GOCACHE GOMODCACHE GOBIN npm_config_cache NPM_CONFIG_CACHE \
    YARN_CACHE_FOLDER DENO_DIR PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR HF_HOME \
    GRADLE_USER_HOME NUGET_PACKAGES";

/// Variables that name another directory of a tool's.
const INSTALLATIONS: &str = "XDG_STATE_HOME XDG_RUNTIME_DIR CLAUDE_CONFIG_DIR RUSTUP_HOME GOTMPDIR \
    NPM_CONFIG_PREFIX NVM_DIR PNPM_HOME BUN_INSTALL UV_PYTHON_INSTALL_DIR VIRTUAL_ENV CONDA_PREFIX \
    MAMBA_ROOT_PREFIX PYENV_ROOT GEM_HOME ANDROID_HOME PLAYWRIGHT_BROWSERS_PATH RUNNER_TEMP \
    RUNNER_TOOL_CACHE";

/// Directories that many tools share.
const COMMON: [&str; 5] = [".cache", ".config", ".local/bin", ".local/lib", ".local/share"];

/// Directories that a program makes in its first run, and then renames or removes files in.
const FIRST_RUN: [(&str, &str); 18] = [
    (".npm", "npm"),
    (".yarn", "yarn"),
    (".local/state/pnpm", "pnpm"),
    (".bun", "bun"),
    (".cargo", "cargo"),
    (".rustup", "rustup"),
    ("go", "go"),
    (".m2", "mvn"),
    (".gradle", "java"),
    (".gem", "gem"),
    (".bundle", "bundle"),
    (".conda", "conda"),
    (".dotnet", "dotnet"),
    (".nuget", "dotnet"),
    (".docker", "docker"),
    (".kube", "kubectl"),
    (".local/state/gh", "gh"),
    (".pki", "chromium"),
];

/// Makes the directories of installed tools that have not run yet, so that they can be granted.
pub(super) fn prepare(places: &Places) {
    let (home, search) = (places.home(), executable::search_path());
    let is_installed = |name: &str| executable::find(name.as_ref(), &search).is_some();
    let is_moved = |directory| directory == "go" && places.var("GOPATH").is_some();
    let wanted = FIRST_RUN.into_iter().filter_map(|(directory, name)| {
        let is_missing = !is_moved(directory) && !home.join(directory).exists();
        (is_missing && is_installed(name)).then_some(directory)
    });
    let usual = COMMON.into_iter().chain(wanted).map(|directory| home.join(directory));
    for directory in usual.chain(named_by(CACHES, places)).chain([places.nested_state()]) {
        // Where this fails, so would the tool.
        let _ = fs::DirBuilder::new().recursive(true).mode(0o700).create(directory);
    }
}

/// Real paths. `home` is one too.
pub(super) fn tool_directories(home: &Path, places: &Places) -> Vec<PathBuf> {
    let is_tools = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('.') || VISIBLE.split_whitespace().any(|visible| visible == name)
    };
    let (mut directories, mut linked) = (Vec::new(), Vec::new());
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() && is_tools(&entry.path()) => directories.push(entry.path()),
            Ok(kind) if kind.is_symlink() && is_tools(&entry.path()) => linked.push(entry.path()),
            _ => {}
        }
    }
    let targets = linked.into_iter().flat_map(fs::canonicalize).filter(|target| target.is_dir());
    // A link must not make a tool's directory of the home, or of a folder such as `Documents`.
    let is_users = |target: &Path| {
        home.starts_with(target) || (target.parent() == Some(home) && !is_tools(target))
    };
    directories.extend(targets.filter(|target| !is_users(target)));
    let named = named_by(CACHES, places).chain(named_by(INSTALLATIONS, places));
    directories.extend(named.flat_map(fs::canonicalize).filter(|path| !home.starts_with(path)));
    directories
}

fn named_by(variables: &str, places: &Places) -> impl Iterator<Item = PathBuf> {
    let values = variables.split_whitespace().filter_map(|name| places.var(name));
    values
        .flat_map(|value| Vec::from_iter(env::split_paths(&value)))
        .filter(|path| path.is_absolute())
}
