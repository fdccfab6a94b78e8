//! The functions of inline code that touch files, commands or the network, or that build paths.

use super::Language;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    /// Reads or writes, as its mode says.
    Open,
    Read,
    /// Reads a file into the environment.
    Load,
    Write,
    /// Writes all of a file anew.
    Replace,
    Delete,
    DeleteTree,
    Mkdir,
    Copy,
    CopyTree,
    Move,
    Symlink,
    Chdir,
    Spawn,
    Eval,
    Fetch,
    /// Fetches its first argument into its second.
    Save,
    Join,
    /// Joins, and gives a path object.
    Path,
    /// Gives its argument, as far as paths go.
    Same,
    Parent,
    Home,
    Cwd,
    Temp,
    Variable,
    Glob,
    DeepGlob,
    Module,
}

/// The names under which the environment is indexed.
pub(super) const ENVIRONMENTS: [&str; 6] = ["environ", "env", "ENV", "$ENV", "$_ENV", "ENVIRON"];

pub(super) const PRINTERS: [&str; 6] = ["print", "pprint", "log", "puts", "var_dump", "print_r"];

/// `name` is called on anything, `owner.name` on that owner, and `.name` on nothing. The owner of a
/// path object's method is `Path`, and the path is its first argument.
const CALLS: [(Operation, &str); 28] = [
    (
        Operation::Open,
        ".open io.open codecs.open gzip.open tarfile.open os.open Path.open File.open \
         File.new fs.open promises.open openSync fopen sysopen ZipFile",
    ),
    (
        Operation::Read,
        "read_text read_bytes readFileSync readFile createReadStream readTextFile \
         readTextFileSync Bun.file File.read IO.read binread File.readlines IO.readlines \
         foreach Path.read Path.readlines file_get_contents readfile .file parse_ini_file \
         read_file slurp load_file dotenv_values Dotenv.parse \
         read_csv read_json loadtxt fileinput.input getline getlines",
    ),
    (Operation::Load, "load_dotenv Dotenv.load Dotenv.overload loadEnvFile dotenv.config read_env"),
    (
        Operation::Replace,
        "write_text write_bytes writeFileSync writeFile writeTextFile writeTextFileSync Bun.write \
         File.write IO.write binwrite Path.write write_file outputFileSync",
    ),
    (
        Operation::Write,
        "appendFileSync appendFile createWriteStream file_put_contents touch truncate truncateSync \
         os.chmod Path.chmod chmodSync to_csv to_json savefig savetxt imwrite writeLines",
    ),
    (
        Operation::Delete,
        "os.remove .remove unlink unlinkSync rmdir File.delete Path.delete FileUtils.rm rm_f",
    ),
    (
        Operation::DeleteTree,
        "rmtree removedirs rmSync rmdirSync fs.rm promises.rm .rm removeSync fs.remove \
         Deno.remove emptyDirSync rimraf rimrafSync rimraf.sync rm_rf rm_r remove_dir \
         remove_entry remove_entry_secure remove_tree send2trash",
    ),
    (
        Operation::Mkdir,
        "mkdir makedirs mkdirSync mkdir_p mkpath make_path ensureDirSync extractall",
    ),
    (
        Operation::Copy,
        "shutil.copy .copy copy2 copyfile copyFile copyFileSync FileUtils.cp FileUtils.copy \
         os.link",
    ),
    (Operation::CopyTree, "copytree cpSync fs.cp promises.cp copySync cp_r"),
    (
        Operation::Move,
        "shutil.move .move os.rename os.replace .rename Path.rename Path.replace File.rename \
         fs.rename promises.rename renameSync moveSync FileUtils.mv",
    ),
    (Operation::Symlink, "symlink symlinkSync ln_s ln_sf"),
    (Operation::Chdir, "chdir"),
    (
        Operation::Spawn,
        "os.system os.execute \
         .system Kernel.system popen Popen subprocess.run sp.run .run \
         subprocess.call sp.call .call check_call check_output getoutput getstatusoutput \
         execSync execFile execFileSync spawn spawnSync child_process.exec cp.exec execa \
         execaSync shell_exec passthru capture2 capture2e capture3 popen3",
    ),
    (Operation::Eval, ".eval .exec instance_eval Function runInThisContext runInNewContext"),
    (
        Operation::Fetch,
        "urlopen requests.get requests.post httpx.get httpx.post .fetch https.get http.get \
         axios.get URI.open HTTP.get .get",
    ),
    (Operation::Save, "urlretrieve getstore"),
    (Operation::Join, "path.join File.join .join path.resolve .resolve catfile"),
    (Operation::Path, "Path PosixPath PurePath Pathname Pathname.new joinpath Path.join"),
    (
        Operation::Same,
        ".sorted .list .tuple .set .reversed \
         expanduser expandvars expand_path abspath realpath normpath Path.resolve absolute \
         .str fspath String URI Request compile",
    ),
    (Operation::Parent, "dirname"),
    (Operation::Home, "Path.home Dir.home homedir"),
    (Operation::Cwd, "getcwd cwd Dir.pwd"),
    (
        Operation::Temp,
        "mkdtemp mkdtempSync mktmpdir gettempdir tmpdir tempdir TemporaryDirectory \
         NamedTemporaryFile mkstemp mktemp",
    ),
    (Operation::Variable, "getenv environ.get env.get ENV.fetch"),
    (Operation::Glob, "glob iglob globSync iterdir os.walk"),
    (Operation::DeepGlob, "rglob"),
    (Operation::Module, "require __import__ import_module .import"),
];

pub(super) fn operation(language: Language, owner: &str, name: &str) -> Option<Operation> {
    if name == "exec" && owner.is_empty() && language != Language::Python {
        return Some(Operation::Spawn);
    }
    let fits = |call: &str| call.split_once('.').map_or(call == name, |it| it == (owner, name));
    let mut rows = CALLS.iter().filter(|(_, calls)| !name.is_empty() && calls.contains(name));
    rows.find(|(_, calls)| calls.split(' ').any(fits)).map(|(operation, _)| *operation)
}

/// Parts of the names of other functions that are taken to read a file which they are handed.
const READING: [&str; 6] = ["read", "load", "open", "config", "dotenv", "from_file"];

pub(super) fn sounds_like_reading(name: &str) -> bool {
    let name = name.to_lowercase();
    READING.iter().any(|part| name.contains(part))
}

/// Whether `name` is that of a listed function, or of an owner of one.
pub(super) fn is_listed(name: &str) -> bool {
    let mut rows = CALLS.iter().filter(|(_, calls)| !name.is_empty() && calls.contains(name));
    rows.any(|(_, calls)| calls.split([' ', '.']).any(|part| part == name))
}
