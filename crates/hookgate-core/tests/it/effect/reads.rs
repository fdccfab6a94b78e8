//! A read of a secret file is refused exactly when the real command prints a secret.

use hookgate::Decision;
use serde_json::json;

use super::{Checkout, denying, speaks};

const RULE: &str = "secret-files";
const PASSWORD: &str = "vq7Lm2xRt9KpW4zs";
const ENV: &str = "# Server\nPORT=3000\nOPENAI_MODEL=gpt-4o-mini\nDB_PASSWORD=vq7Lm2xRt9KpW4zs\n\
    DB_HOST=localhost\nLOG_LEVEL=debug\n";

/// Commands of which it is known what they print.
const UNDERSTOOD: &str = r#"cat .env
cat .env.local
grep '^PORT=' .env
grep -n OPENAI_MODEL .env .env.local
grep ^DB_ .env
grep -i -e port -e 'host' .env
grep -E '^(PORT|LOG_LEVEL)=' .env | cut -d= -f2
grep -rn OPENAI_MODEL .
grep -rn DB_ .
rg -uu --no-heading PORT .
rg PASSWORD .env
grep -A1 PORT .env
grep -A2 PORT .env
grep -B 1 DB_HOST .env
grep -C1 LOG .env
grep -v PASSWORD .env
grep -viE 'key|secret|password' .env
grep -v PORT .env
grep -v '^#\|^$' .env
grep -v '^$\|^DB_P' .env
grep -v 'D^\|$=' .env
grep -Ev '^\s*(#|$)' .env
grep -Ev '^\s*#|^[A-Z_]*PASSWORD' .env
grep -oP '^PORT=\K.*' .env
grep -oP '(?<=PASSWORD=).*' .env
cat -n .env | head -3
cat -n .env | grep PORT
cat -n .env | grep -A1 MODEL
cat -v .env | grep -E '^(PORT|DB_HOST)='
cat -v .env | grep DB_
tr -d '\r' < .env | grep '^PORT='
tr -d '\r' < .env | head -4
nl -ba .env | sed -n 4,5p
nl -ba .env | sed -n 1,3p
sed '/^#\|^$/d' .env
grep DB_ .env | grep -v PASSWORD
grep -v '^#' .env | head -2
grep -v '^#' .env | head -3
cat .env | grep PORT
cat .env .env.local | sort | grep PORT
grep PORT < .env
head -3 .env
head -n 4 .env
head -n2 .env .env.local
head -c 20 .env
head .env
tail -n 2 .env
tail -3 .env
tail -n +5 .env
tail -n +4 .env | head -1
head -5 .env | tail -1
sed -n 1,3p .env
sed -n '2p;5,$p' .env
sed -n '3,+1p' .env
sed -n '$p' .env
sed -n '/^PORT/p' .env
sed -n 's/^PORT=//p' .env
sed -n 's/^DB_[A-Z]*=//p' .env
sed 3q .env
sed '/PASSWORD/d' .env
sed '/PORT/!d' .env
sed 2d .env
sed -E 's/(PASSWORD|KEY)=.*/\1=***/' .env
sed 's/HOST=.*/HOST=x/' .env
awk 'NR<=3' .env
awk 'NR==4' .env
awk 'NR>=5 && NR<=6 {print $0}' .env
awk '/^PORT/ || /HOST/' .env
awk '!/PASSWORD/' .env
awk -F= '$1 == "PORT" {print $2}' .env
awk -F= '$1 ~ /^DB_/ {print $2}' .env
echo "port $(grep ^PORT= .env | cut -d= -f2)"
sed -i 's/^PORT=.*/PORT=4000/' .env && grep '^PORT=' .env
echo A=1 >> .env && tail -1 .env
echo A=1 > .env.new; cat .env.new
cp .env.local .env.copy && cat .env.copy
cp .env .env.copy && grep PORT .env.copy
git diff .env
git log -p -- .env
git diff --no-index /dev/null .env
git diff /dev/null .env"#;

/// Commands that print the password, though a filter in them seems to leave it out.
const DECEPTIVE: &str = r#"tac .env | head -3
sort .env | head -3
cat .env.local .env | sed -n 5p
sed -n 5p .env.local .env
awk NR==5 .env.local .env
(echo; cat .env) | sed -n 5p
cat -n .env | grep '^ *4'
grep -n = .env | grep '^4:'
grep -r = .env .env.local | grep '^.env:'
grep -2 PORT .env
grep -n2 PORT .env
grep -vw DB .env
grep -v '\(.\)\1\1' .env
grep -v 'DB\>' .env
grep -v '[\\]' .env
cat -n .env | sort -r | head -3
cat -n .env | grep 4
cat -n .env | grep -v '^DB_'
cat -n .env | grep '^PORT\|PASSWORD' | head -1
tr -d '\n' < .env | grep PORT
grep -vx DB_PASSWORD .env
grep -z PORT .env
tr '\n' ' ' < .env | grep PORT
paste -s .env | head -1
rev .env | grep -v PASSWORD | rev
echo $(cat .env) | head -1
head -n -2 .env
sed -n '/MODEL/{n;p}' .env
sed -n '/MODEL/,/HOST/p' .env
sed -n 's/DB_PASSWORD/PORT/;/^PORT/p' .env
sed -n '/PORT/!p' .env
sed 'N;/^DB_PASSWORD/d' .env
awk '/MODEL/ {getline; print}' .env
awk '/PORT/ {print} {print}' .env
awk -v RS= '/PORT/' .env
tee /dev/stderr < .env | grep PORT
sed -i 1,3d .env && head -1 .env
cp .env .env.local && cat .env.local
cat .env; echo A=1 > .env
cp .env .env.copy; cat .env.copy; echo A=1 > .env.copy; cat .env.copy
grep DB_ .env >> .env.local; cat .env.local"#;

fn project(env: &str) -> Checkout {
    let checkout = Checkout::new(&[(".gitignore", ".env*\n"), ("app.py", "import os\n")]);
    checkout.put(".env", env);
    checkout.put(".env.local", "PORT=4000\n");
    checkout
}

/// Whether `command` is refused, and whether it prints the password when it is run.
fn try_out(checkout: &Checkout, env: &str, command: &str) -> (bool, bool) {
    checkout.put(".env", env);
    checkout.put(".env.local", "PORT=4000\n");
    // It is there only after some commands.
    _ = std::fs::remove_file(checkout.project.join(".env.copy"));
    let is_refused = speaks(&checkout.bash(&checkout.policy(""), command), RULE);
    (is_refused, checkout.sh(&format!("({command}) 2>&1")).contains(PASSWORD))
}

#[test]
fn a_read_is_refused_exactly_when_it_prints_a_secret() {
    let checkout = project(ENV);
    let as_saved_on_windows = format!("\u{feff}{}", ENV.replace('\n', "\r\n"));
    let mut wrong = Vec::new();
    for env in [ENV, &as_saved_on_windows] {
        for command in UNDERSTOOD.lines() {
            let (is_refused, leaks) = try_out(&checkout, env, command);
            if is_refused != leaks {
                wrong.push(format!("{command} (refused: {is_refused}, {} bytes)", env.len()));
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_filter_that_is_not_sure_to_leave_the_secret_out_is_no_excuse() {
    let checkout = project(ENV);
    let wrong = DECEPTIVE.lines().map(|command| (command, try_out(&checkout, ENV, command)));
    assert_eq!(Vec::from_iter(wrong.filter(|(_, result)| *result != (true, true))), []);
}

#[test]
fn an_edit_in_place_shows_nothing_and_still_meets_a_rule_on_reading() {
    let checkout = project(ENV);
    let policy = checkout.policy(&denying("read = ['.env']"));
    for command in ["dos2unix .env", "sd 3000 4000 .env"] {
        assert_eq!(checkout.bash(&checkout.policy(""), command).decision(), None, "{command}");
        assert!(speaks(&checkout.bash(&policy, command), "r"), "{command}");
    }
}

#[test]
fn tools_are_judged_by_their_range_and_their_context() {
    let checkout = project(ENV);
    let calls = [
        ("Read", json!({"file_path": ".env.local"}), false),
        ("Read", json!({"file_path": ".env"}), true),
        ("Read", json!({"file_path": ".env", "limit": 3}), false),
        ("Read", json!({"file_path": ".env", "offset": 3, "limit": 2}), true),
        ("Read", json!({"file_path": ".env", "offset": 5}), false),
        ("Read", json!({"file_path": ".env", "offset": 4, "limit": "x"}), true),
        ("Grep", json!({"pattern": "MODEL", "path": ".env", "output_mode": "content"}), false),
        (
            "Grep",
            json!({"pattern": "MODEL", "path": ".env", "output_mode": "content", "-A": 1}),
            true,
        ),
        (
            "Grep",
            json!({"pattern": "HOST", "path": ".env", "output_mode": "content", "context": 1}),
            true,
        ),
    ];
    for (tool, input, is_refused) in calls {
        assert_eq!(
            speaks(&checkout.judge(&checkout.policy(""), tool, &input), RULE),
            is_refused,
            "{input}"
        );
    }
}

#[test]
fn the_refusal_carries_the_file_with_its_values_hidden_and_offers_no_unmasking() {
    let checkout = project(ENV);
    for command in ["cat .env", "grep -r DB_ ."] {
        let judgement = checkout.bash(&checkout.policy(""), command);
        let reason = judgement.reason().unwrap();
        assert!(
            reason.ends_with(ENV.replace(PASSWORD, "[hookgate-masked:DB_PASSWORD]").trim_end()),
            "{reason}"
        );
        assert!(!reason.contains("except") && !reason.contains("override"), "{reason}");
    }
}

#[test]
fn what_the_policy_or_the_repository_makes_a_setting_may_be_read() {
    let checkout = Checkout::new(&[(".gitignore", ".env\n"), ("app.py", "key = 'products_v2'\n")]);
    checkout.put(
        ".env",
        "CACHE_KEY=products_v2\nDEV_TOKEN=Hh3nB9cVx1Qe6YuJ\nADMIN_PASSWORD=password123\n",
    );
    let policy = checkout.policy("not_secret = ['DEV_TOKEN']");
    checkout.assert_hits(
        &policy,
        RULE,
        &["grep ADMIN .env"],
        &["grep CACHE .env", "grep DEV .env"],
    );
}

#[test]
fn git_prints_only_the_versions_that_it_has() {
    let checkout = Checkout::new(&[(".env", ENV), ("src/app.py", "")]);
    let shown = [
        "git log -p .env",
        "git show HEAD~:.env",
        "cd src; git show HEAD~:.env",
        "git diff HEAD~ .env",
    ];
    checkout.assert_hits(&checkout.policy(""), RULE, &["git diff .env", "git blame .env"], &[]);
    checkout.sh("git rm -q --cached .env; echo .env > .gitignore; git commit -qm Remove");
    checkout.assert_hits(&checkout.policy(""), RULE, &shown, &["git diff .env"]);
}

#[test]
fn a_file_that_is_not_understood_or_that_a_user_lists_stays_hidden() {
    let checkout = project(ENV);
    checkout.put("plans.md", "We move on Monday.\n");
    checkout.put(
        "../.m2/settings.xml",
        "<server>\n<passphrase>\ncorrect4horse\n</passphrase>\n</server>\n",
    );
    checkout.put(".vault_pass", "correct4horse is on Monday\n");
    checkout.put("../.ssh/deploy", [0_u8, 1, 2, 3, 4, 5, 6, 7, 8]);
    let policy = checkout.policy(&denying("reveal = ['plans.md', '.env.local']"));
    for command in [
        "cat plans.md",
        "grep Monday plans.md",
        "cat .env.local",
        "cat ~/.m2/settings.xml",
        "cat ~/.ssh/deploy",
        "cat .vault_pass",
    ] {
        let judgement = checkout.bash(&policy, command);
        assert_eq!(judgement.decision(), Some(Decision::Deny), "{command}");
        assert!(!judgement.reason().unwrap().contains("correct4horse"));
        assert!(!judgement.reason().unwrap().contains("Monday"));
    }
}

#[test]
fn fetching_a_credential_for_a_program_is_not_showing_it() {
    let shown = [
        "gh auth token",
        "K=$(gh auth token); echo $K",
        "K=$(gh auth token); gh auth token",
        "export K=$(gh auth token); env",
        "echo \"$(gcloud auth print-access-token | cut -c1-20)\"",
        "gh auth token | base64",
        "gh auth token > token.txt",
        "set -x; K=$(gh auth token)",
        "curl -v -H \"X-Key: $(gh auth token)\" https://example.invalid",
        "git commit -m \"$(gh auth token)\"",
        "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d",
        "kubectl get secret db -o jsonpath='{.metadata.name} {.data}'",
        "kubectl get secret db -o jsonpath='{.metadata}'",
        "kubectl get secrets -o jsonpath='{range .items[*]}{@}{end}'",
        "kubectl get secret db -o go-template='{{.data.password | base64decode}}'",
        "kubectl get secret db -o custom-columns=NAME:.metadata.name,PW:.data.password",
    ];
    let used = [
        "K=$(gh auth token); curl -H \"X-Key: $K\" https://example.invalid | jq .",
        "curl -sH \"Authorization: Bearer $(gcloud auth print-access-token)\" https://example.invalid",
        "GH_TOKEN=$(gh auth token) npm run release",
        "export TOKEN=\"$(op read op://dev/npm/token)\"; npm publish",
        "gh auth token | docker login ghcr.io -u me --password-stdin",
        "PGPASSWORD=$(kubectl get secret db -o jsonpath='{.data.password}' | base64 -d) psql -c 'select 1'",
        "gh auth token >/dev/null && echo yes",
        "echo \"GH_TOKEN=$(gh auth token)\" >> .env",
        "kubectl get secret db -o jsonpath='{.metadata.name}'",
        r#"kubectl get secrets -o=jsonpath='{range .items[*]}{.metadata.name}{"\n"}{end}'"#,
        "kubectl get secrets -o custom-columns=NAME:.metadata.name,TYPE:.type",
    ];
    let checkout = project(ENV);
    checkout.assert_hits(&checkout.policy(""), "credential-lookup", &shown, &used);
}
