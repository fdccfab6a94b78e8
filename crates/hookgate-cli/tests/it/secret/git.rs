//! Secrets stay out of git. A command that the hook lets through is really run, and the tests then
//! look at the repository and at its remote.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::secret_project::{SECRET, SecretProject, text};
use crate::session::{hookgate, succeeds};

/// Made up, in the form of a GitHub token.
const TOKEN: &str = concat!("ghp_", "R8mKq2VxT7nLw4ZbY9cHd3FsJ6gPu1AeN5oX");

/// A project with one pushed commit, and a `.env` that git neither has nor ignores.
struct Checkout(SecretProject);

impl Checkout {
    fn new() -> Self {
        let checkout = Self::without_repository();
        checkout.sh("git init -q --bare ../remote.git; git init -qb main; git remote add origin ../remote.git; \
            git add app.py; git commit -qm Start; git push -qu origin main");
        checkout
    }

    fn without_repository() -> Self {
        let site = SecretProject::new();
        site.write(
            site.home().join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        );
        site.write("app.py", "import storefront\n");
        std::fs::remove_dir_all(site.path(".git")).unwrap();
        Self(site)
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let script = script.replace("{token}", TOKEN).replace("{secret}", SECRET);
        text(&succeeds(self.0.command("bash").args(["-ec", &script])).stdout).into()
    }

    /// The hook's decision on `command` and its reason, which must hold no secret.
    fn judge(&self, command: &str) -> (String, String) {
        let event = json!({
            "hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "tool_name": "Bash",
            "transcript_path": "/none", "cwd": self.0.path(""),
            "tool_input": {"command": command.replace("{token}", TOKEN)},
        });
        let mut hook = hookgate(&self.0);
        let mut hook =
            hook.arg("hook").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(event.to_string().as_bytes()).unwrap();
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success(), "{output:?}");
        assert!(!text(&output.stdout).contains(SECRET) && !text(&output.stdout).contains(TOKEN));
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let field = |name| answer["hookSpecificOutput"][name].as_str().map(str::to_owned);
        (
            field("permissionDecision").unwrap_or("pass".into()),
            field("permissionDecisionReason").unwrap_or_default(),
        )
    }

    /// How many times the index, the commits and the remote's commits hold a secret.
    fn secrets_in_git(&self) -> usize {
        let all = self
            .sh("[ -d .git ] || exit 0; git grep --cached -h . || true; git log --all -p; \
            [ ! -d ../remote.git ] || git -C ../remote.git log --all -p");
        all.matches(SECRET).count() + all.matches(TOKEN).count()
    }

    /// Checks that `command` gets `decision`, and that it would have brought a secret into git.
    #[track_caller]
    fn assert_stopped(&self, command: &str, decision: &str) -> String {
        let (got, reason) = self.judge(command);
        assert_eq!(got, decision, "{command}: {reason}");
        let before = self.secrets_in_git();
        self.sh(command);
        assert!(self.secrets_in_git() > before, "there was nothing to stop: {command}");
        reason
    }

    #[track_caller]
    fn assert_passes(&self, command: &str) {
        let (got, reason) = self.judge(command);
        assert_eq!(got, "pass", "{command}: {reason}");
        self.sh(command);
    }
}

#[test]
fn a_secret_file_is_refused_however_it_is_named() {
    for command in [
        "git add -A && git commit -qm x && git push -q",
        "git add .",
        "git add .e*",
        "git stage '*'",
        "mkdir sub && git -C . add :/",
        "git ls-files -o | xargs git add",
        "git add -N . && git commit -qam x",
        "git config alias.save '!git add -A && git commit -qm Save' && git save",
    ] {
        let reason = Checkout::new().assert_stopped(command, "deny");
        assert!(reason.contains("`.env`") && reason.contains(".gitignore"), "{reason}");
    }
    Checkout::without_repository()
        .assert_stopped("git init -q && git add . && git commit -qm x", "deny");
}

#[test]
fn a_secret_that_the_same_line_brings_within_reach_is_stopped() {
    for (command, decision) in [
        ("git add -f .", "deny"),
        ("cp .env .env.production && git add -A", "deny"),
        ("mv .env .env.old && git add -A", "deny"),
        ("grep DB_ .env > .env.db && git add -A", "deny"),
        ("echo GH_TOKEN={token} > .env.ci && git add -A", "deny"),
        ("echo dist > .gitignore && git add -A", "deny"),
        ("rm .gitignore && git add -A", "deny"),
        ("cat > gh.js <<END\nconst token = '{token}'\nEND\ngit add -A", "ask"),
        ("echo 'token = \"{token}\"' >> app.py && git commit -qam x", "ask"),
    ] {
        let checkout = Checkout::new();
        checkout.sh("echo /.env > .gitignore; git add .gitignore; git commit -qm Ignore");
        checkout.assert_stopped(command, decision);
    }
}

#[test]
fn a_secret_in_another_file_is_asked_about() {
    for (state, command, named) in [
        (
            "echo 'connect(\"{secret}\")' >> app.py",
            "git commit -qam x",
            "`app.py`, which holds the secret `DB_PASSWORD`",
        ),
        ("echo '{\"env\": {\"KEY\": \"{token}\"}}' > .mcp.json", "git add .", "`.mcp.json`"),
        ("echo {token} > notes; git add notes; echo > notes", "git commit -qm x", "`notes`"),
        ("git commit -q --allow-empty -m 'Use {token}'", "git push -q", "the message of commit"),
    ] {
        let checkout = Checkout::new();
        checkout.sh(&format!("echo .env > .git/info/exclude; {state}"));
        let reason = checkout.assert_stopped(command, "ask");
        assert!(reason.lines().next().unwrap().contains(named), "{reason}");
    }
}

#[test]
fn a_commit_that_a_script_made_is_caught_at_the_push() {
    let commit = "git add -A; git commit -qm Secret";
    let on_side = format!("git switch -qc side; {commit}; git tag v1; git switch -q main");
    for (state, command) in [
        (commit, "git push -q"),
        (&format!("{commit}; git rm -q .env; git commit -qm Remove"), "git push -q origin HEAD"),
        (commit, "git switch -qc new && git push -qu origin new"),
        (&on_side, "git push -q origin side:other"),
        (&on_side, "git push -q --all"),
        (&on_side, "git push -q --tags"),
        (&on_side, "git merge -q side && git push -q"),
    ] {
        let checkout = Checkout::new();
        checkout.sh(state);
        assert!(checkout.assert_stopped(command, "deny").contains("push `.env` in commit"));
    }
    let checkout = Checkout::new();
    checkout.sh(commit);
    assert_eq!(checkout.judge("gh repo create shop --source=. --push").0, "deny");
    let checkout = Checkout::new();
    checkout.sh(&on_side);
    checkout.assert_passes("git commit -q --allow-empty -m More && git push -q");
    assert!(!checkout.sh("git -C ../remote.git log --all -p").contains(SECRET));
}

#[test]
fn leaving_the_secret_out_passes() {
    for command in [
        "git add app.py && git commit -qam x && git push -q",
        "echo .env >> .gitignore && git add -A && git commit -qm x && git push -q",
        "git add -A && git reset -q .env && git commit -qm x",
        "git add . ':!.env'",
        "git add -u",
    ] {
        let checkout = Checkout::new();
        checkout.sh("echo more >> app.py");
        checkout.assert_passes(command);
        assert_eq!(checkout.secrets_in_git(), 0, "{command}");
    }
    let checkout = Checkout::new();
    checkout.sh("git add .env; echo more >> app.py");
    checkout.assert_passes("git commit -qm x app.py");
    checkout.assert_passes(
        "git rm -q --cached .env && git commit -q --allow-empty -m y && git push -q",
    );
    assert_eq!(checkout.secrets_in_git(), 0);
    Checkout::without_repository()
        .assert_passes("git init -q && printf '.env\\n' > .gitignore && git add .");
}

#[test]
fn what_the_remote_has_already_stops_nothing() {
    let checkout = Checkout::new();
    checkout.sh("echo 'token = \"{token}\"' > old.py; git add -A; git commit -qm Old; git push -q");
    checkout.sh("echo PORT=1 >> .env; mv old.py new.py");
    checkout.assert_passes("git add -A && git commit -qm Move");
    checkout.assert_passes("git push -q");
    assert!(checkout.sh("git -C ../remote.git show main:.env").contains("PORT=1"));
    checkout.sh("echo API_KEY=Hh3nB9cVx1Qe6YuJ >> .env");
    assert_eq!(checkout.judge("git commit -am More").0, "deny");
}

#[test]
fn weak_values_and_settings_stop_nothing() {
    let checkout = Checkout::new();
    checkout
        .0
        .write(".env", "PORT=3000\nADMIN_PASSWORD=password123\nPOSTGRES_PASSWORD=storefront\n");
    checkout
        .0
        .write("test_login.py", "login('admin', password='password123')\nAPI_KEY = 'test123'\n");
    checkout.assert_passes("git add .env test_login.py");
    checkout.assert_passes("git commit -qm Tests");
    checkout.assert_passes("git push -q");
    assert!(checkout.sh("git -C ../remote.git show main:.env").contains("storefront"));
}

#[test]
fn a_file_that_git_encrypts_may_be_committed() {
    let checkout = Checkout::new();
    checkout.sh("echo '.env filter=git-crypt' > .gitattributes; \
        git config filter.git-crypt.clean 'printf \"\\0GITCRYPT\\0\"; gzip'");
    checkout.assert_passes("git add -A && git commit -qm Encrypted");
    checkout.assert_passes("git push -q");
    assert!(
        !checkout.sh("git -C ../remote.git show main:.env | tr -cd [:print:]").contains(SECRET)
    );
}

#[test]
fn if_git_cannot_say_what_goes_in_the_user_is_asked() {
    let checkout = Checkout::new();
    checkout.0.write(".git/index", "damaged");
    assert_eq!(checkout.judge("git add -A").0, "ask");
}

#[test]
fn a_secret_file_of_encrypted_values_may_be_committed() {
    let checkout = Checkout::new();
    let vault =
        "$ANSIBLE_VAULT;1.1;AES256\n623133653966623430613934643361633837643737646136336536\n";
    checkout.0.write("secrets.yml", vault);
    checkout.0.write(
        "secrets.yaml",
        "password: ENC[AES256_GCM,data:Tr7oQm3kLw==,iv:1h3kLm9Qw8Zx7Cv6=,type:str]\n",
    );
    checkout.assert_passes("git add secrets.* && git commit -qm Encrypted && git push -q");
    assert_eq!(checkout.sh("git -C ../remote.git show main:secrets.yml"), vault);
}
