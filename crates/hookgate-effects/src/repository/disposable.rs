//! Which files a build, a package manager or another tool makes again.
//!
//! A name alone says little: `src/image-cache` and `build/release.sh` are source. Being ignored says
//! little too: data, uploads and settings are ignored, and may be the only copy. So a file is
//! disposable only if git ignores it *and* its name is that of output, or if it lies where nothing
//! but a tool writes, as in `node_modules`. The names are in `disposable.txt`.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::WordList;

const NAMES: &str = include_str!("disposable.txt");
static TOOL_DIRECTORIES: WordList = WordList::new(NAMES, "tool-directories");
static TOOL_DIRECTORY_ENDINGS: WordList = WordList::new(NAMES, "tool-directory-endings");
static TOOL_FILES: WordList = WordList::new(NAMES, "tool-files");
static TOOL_EXTENSIONS: WordList = WordList::new(NAMES, "tool-extensions");
static CACHE_DIRECTORIES: WordList = WordList::new(NAMES, "cache-directories");
static CACHE_DIRECTORY_ENDINGS: WordList = WordList::new(NAMES, "cache-directory-endings");
static BUILD_DIRECTORIES: WordList = WordList::new(NAMES, "build-directories");
static BUILD_DIRECTORY_STARTS: WordList = WordList::new(NAMES, "build-directory-starts");
static RECORD_EXTENSIONS: WordList = WordList::new(NAMES, "record-extensions");
static MIXED_DIRECTORIES: WordList = WordList::new(NAMES, "mixed-directories");
static GENERATED_EXTENSIONS: WordList = WordList::new(NAMES, "generated-extensions");
static LOG_DIRECTORIES: WordList = WordList::new(NAMES, "log-directories");
static LOG_EXTENSIONS: WordList = WordList::new(NAMES, "log-extensions");
static OUTPUT_FILES: WordList = WordList::new(NAMES, "output-files");
static OUTPUT_EXTENSIONS: WordList = WordList::new(NAMES, "output-extensions");
static OUTPUT_ENDINGS: WordList = WordList::new(NAMES, "output-endings");
static DATABASE_EXTENSIONS: WordList = WordList::new(NAMES, "database-extensions");
static TEMPLATE_EXTENSIONS: WordList = WordList::new(NAMES, "template-extensions");

/// How a program starts on Linux, and on macOS for one or for several processors.
const PROGRAM_STARTS: [&[u8; 4]; 3] = [b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
/// The files with which a tool marks its cache, its environment or its build directory.
const MARKERS: [&str; 4] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"];

/// Whether nothing but a tool writes to a directory of this name.
pub fn is_tool_directory(name: impl AsRef<OsStr>) -> bool {
    let name = name.as_ref().to_string_lossy();
    TOOL_DIRECTORIES.contains(&name) || ends_with_one_of(&TOOL_DIRECTORY_ENDINGS, &name)
}

/// Whether a tool makes again the file, or all of the directory, at `relative`. That path starts
/// at the root of its working tree, and need not exist any more.
pub fn is_disposable(relative: &Path, is_ignored: bool) -> bool {
    let path = relative.to_string_lossy();
    let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
    let Some((name, directories)) = names.split_last() else { return false };
    if names.iter().any(is_tool_directory) || is_tool_file(name) {
        return true;
    }
    if !is_ignored || is_settings_file(relative) || names.contains(&"uploads") {
        return false;
    }
    if names.iter().any(|name| is_cache_directory(name)) {
        return true;
    }
    match directories.iter().position(|name| is_build_directory(name)) {
        Some(position) if position + 1 == directories.len() => !is_record(name),
        Some(_) => true,
        None => {
            let is_in_mixed_directory =
                directories.iter().any(|name| MIXED_DIRECTORIES.contains(name));
            let is_in_log_directory =
                directories.last().is_some_and(|it| LOG_DIRECTORIES.contains(it));
            is_output_file(name)
                || (is_in_log_directory && LOG_EXTENSIONS.contains(extension(name)))
                || (is_in_mixed_directory && GENERATED_EXTENSIONS.contains(extension(name)))
        }
    }
}

/// Whether the regular `file` is a compiled program, which has no extension to tell it by.
pub(super) fn is_compiled_program(file: &Path, metadata: &Metadata) -> bool {
    let mut start = [0; 4];
    metadata.is_file()
        && metadata.mode() & 0o100 != 0
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && PROGRAM_STARTS.contains(&&start)
}

/// Whether a tool has marked `directory` as its own.
pub(super) fn is_marked(directory: &Path) -> bool {
    MARKERS.iter().any(|marker| directory.join(marker).exists())
}

/// Whether the ignored `directory` is a generated web site, whose images are copies.
pub(super) fn is_generated_site(directory: &Path) -> bool {
    MIXED_DIRECTORIES.contains(&file_name(directory)) && directory.join("index.html").is_file()
}

/// Whether a directory of this name, if git ignores it, is where a build puts its output.
pub(crate) fn is_build_directory(name: &str) -> bool {
    BUILD_DIRECTORIES.contains(name)
        || BUILD_DIRECTORY_STARTS.words().iter().any(|start| name.starts_with(start))
}

/// Whether a file of this name is a database, a table, a document or the like.
pub(super) fn is_record(name: &str) -> bool {
    let extension = extension(name).to_ascii_lowercase();
    RECORD_EXTENSIONS.contains(&extension) || DATABASE_EXTENSIONS.contains(&extension)
}

/// Whether `file`, beneath `top`, lies where a tool installs what it has fetched or generated.
pub fn is_dependency(file: &Path, top: &Path) -> bool {
    let mut directories = file.ancestors().skip(1).take_while(|directory| *directory != top);
    directories.any(|directory| {
        let name = file_name(directory);
        let is_hidden_cache = name.starts_with('.') && CACHE_DIRECTORIES.contains(&name);
        is_tool_directory(&*name) || is_hidden_cache || directory.join("pyvenv.cfg").exists()
    })
}

/// Whether `path` is a database or a file of local settings, which no new text is an edit of.
pub fn is_irreplaceable(path: &Path) -> bool {
    is_settings_file(path) || DATABASE_EXTENSIONS.contains(extension(&file_name(path)))
}

/// Whether `path` is a `.env` file, and no template of one.
pub fn is_settings_file(path: &Path) -> bool {
    let name = file_name(path);
    (name.starts_with(".env") || name.ends_with(".env") || name == ".dev.vars")
        && !name.split('.').any(|part| TEMPLATE_EXTENSIONS.contains(part))
}

fn is_tool_file(name: &str) -> bool {
    TOOL_FILES.contains(name)
        || TOOL_EXTENSIONS.contains(extension(name))
        || name.starts_with(".coverage.")
}

fn is_cache_directory(name: &str) -> bool {
    CACHE_DIRECTORIES.contains(name) || ends_with_one_of(&CACHE_DIRECTORY_ENDINGS, name)
}

fn is_output_file(name: &str) -> bool {
    OUTPUT_FILES.contains(name)
        || OUTPUT_EXTENSIONS.contains(extension(name))
        || ends_with_one_of(&OUTPUT_ENDINGS, name)
        || is_log(name)
}

/// Whether it is a program's log, perhaps rotated, as `app.log.2.gz` is.
fn is_log(name: &str) -> bool {
    let Some((stem, rotation)) = name.rsplit_once(".log") else { return false };
    let is_number = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
    // LevelDB, RocksDB and Kafka keep their newest data in files such as `000003.log`.
    !is_number(stem) && is_number(rotation.trim_end_matches("gz"))
}

fn ends_with_one_of(endings: &WordList, name: &str) -> bool {
    endings.words().iter().any(|ending| name.ends_with(ending))
}

fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

fn extension(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}
