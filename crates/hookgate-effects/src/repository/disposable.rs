//! Which files a build, a package manager or a tool makes again.
//!
//! Being ignored says little: data, uploads and settings are ignored too, and may be the only copy.

use std::path::Path;

/// Directories that only tools write to.
const TOOL_DIRECTORIES: &str = "node_modules bower_components jspm_packages .pnpm-store .npm \
    __pycache__ __pypackages__ site-packages .venv venv .tox .nox .eggs .pixi .pytest_cache \
    .mypy_cache .ruff_cache .hypothesis .ipynb_checkpoints .pytype .pyre htmlcov .nyc_output \
    .next .nuxt .output .svelte-kit .astro .angular .docusaurus .expo .vite .turbo .nx \
    .parcel-cache .sass-cache .cache .ccache .gradle .kotlin .cxx .build .dart_tool .terraform \
    .terragrunt-cache cdk.out .aws-sam .serverless .stack-work dist-newstyle .elixir_ls elm-stuff \
    .zig-cache zig-cache zig-out _build _site .jekyll-cache CMakeFiles autom4te.cache DerivedData \
    Pods storybook-static playwright-report test-results .phpunit.cache .metals .bloop";
/// Directories that are output at the root or where git ignores them, and may be source elsewhere.
const OUTPUT_DIRECTORIES: &str = "build dist target coverage";
/// Directories that are output or dependencies where git ignores them.
const IGNORED_DIRECTORIES: &str = "out bin obj lib es esm cjs site public gen generated \
    __generated__ vendor deps packages cache caches tmp temp .tmp log logs cover Debug Release \
    .yarn .bundle .vercel .netlify .vs";
/// How the names of other such directories start or end.
const DIRECTORY_STARTS: [&str; 5] = ["cmake-build-", "bazel-", "build-", "dist-", ".venv"];
const DIRECTORY_ENDS: [&str; 5] = [".egg-info", ".dist-info", ".dSYM", "_cache", "-cache"];

const TOOL_FILES: &str = ".DS_Store Thumbs.db .coverage coverage.xml lcov.info coverage.out \
    junit.xml nohup.out a.out .eslintcache .stylelintcache .phpunit.result.cache CMakeCache.txt \
    compile_commands.json package-lock.json pnpm-lock.yaml bun.lockb go.sum next-env.d.ts";
const TOOL_EXTENSIONS: &str = "o obj a so dylib dll exe rlib class pyc pyo pyd beam hi elc gcda \
    gcno profraw tsbuildinfo log pid lock tmp temp swp swo orig rej aux toc fls fdb_latexmk whl egg";
/// Extensions of output where git ignores the file.
const IGNORED_EXTENSIONS: &str = "map d out jar war wasm node tgz cache";
const DATABASE_EXTENSIONS: &str = "sqlite sqlite3 db duckdb tfstate";

/// Whether the file or directory at `relative`, from the root of its working tree, is build output,
/// a dependency or a cache.
pub fn is_disposable(relative: &Path, is_ignored: bool) -> bool {
    let path = relative.to_string_lossy();
    let is_output = |(depth, name): (usize, &str)| {
        lists(TOOL_DIRECTORIES, name)
            || DIRECTORY_ENDS.iter().any(|end| name.ends_with(end))
            || ((is_ignored || depth == 0) && lists(OUTPUT_DIRECTORIES, name))
            || (is_ignored && DIRECTORY_STARTS.iter().any(|start| name.starts_with(start)))
    };
    let names = || path.split('/').filter(|name| !name.is_empty());
    let name = names().next_back().unwrap_or_default();
    names().enumerate().any(is_output)
        || lists(TOOL_FILES, name)
        || lists(TOOL_EXTENSIONS, extension(name))
        || name.ends_with('~')
        || name.starts_with(".coverage.")
        || (is_ignored && lists(IGNORED_EXTENSIONS, extension(name)))
}

/// Whether an ignored file lies where output usually goes. People keep data in such places too, so
/// each file there is looked at.
pub(super) fn is_likely_output(relative: &Path) -> bool {
    let mut directories = relative.parent().into_iter().flatten();
    directories.any(|name| lists(IGNORED_DIRECTORIES, &name.to_string_lossy()))
        && !relative.iter().any(|name| name == "uploads")
        && !is_irreplaceable(relative)
}

/// Whether `file`, beneath `top`, lies where a tool installs what it has fetched or generated.
pub fn is_dependency(file: &Path, top: &Path) -> bool {
    let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != top);
    directories.any(|directory| {
        lists(TOOL_DIRECTORIES, &directory.file_name().unwrap_or_default().to_string_lossy())
            || directory.join("pyvenv.cfg").exists()
    })
}

/// Whether a tool has marked `directory` as its cache or virtual environment.
pub(super) fn is_marked(directory: &Path) -> bool {
    let marks = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"];
    marks.iter().any(|mark| directory.join(mark).exists())
}

/// Whether `path` is a database or a file of local settings, which no new text is an edit of.
pub fn is_irreplaceable(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_settings_file(path) || lists(DATABASE_EXTENSIONS, extension(&name))
}

/// Whether `path` is a `.env` file, and no template of one.
pub fn is_settings_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    (name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars")
        && !lists("example sample template tpl dist schema defaults", extension(&name))
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}
