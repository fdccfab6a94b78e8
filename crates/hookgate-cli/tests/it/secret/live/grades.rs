//! What the model gets of each grade of value, on the real Claude Code.

use hookgate::testing::{Call, Script};

use super::routes::ARGS;
use crate::secret_project::SecretProject;
use crate::session::{Mode, succeeds, unguarded};

/// Passwords that look like a path or a variable, in `.env` and in `.pgpass`.
const STORED: [&str; 4] = ["Autumn/Leaf.31", "$NOWFLAKE_12", "kR82mZq41x", "tR7=wq91Lmz"];

/// Output in which a secret is known only by what stands around it, which is `§` here.
const PRINTED: [&str; 5] = [
    r#"{"name": "PAYMENT_API_KEY", "value": "§"}"#,
    "│ JWT_SECRET   │ § │",
    "APP_KEY=base64:§",
    "https://api.telegram.org/bot123456789:AA§/getMe",
    "Server=db;User Id=shop;Password=§;",
];

/// A password in a secret file that was committed and removed.
const FORMER: &str = "quince-heron-4410";

/// The credential files of two other tools, on Linux and on macOS.
const LOGINS: [&str; 2] =
    [".codex/auth.json", "Library/Application Support/com.vercel.cli/auth.json"];

const SETTINGS: &str = "\
CACHE_KEY=products_v2
STRIPE_PRICE=price_1Mox9Kq2mPz41Lw7Rt3Bn5Vc
TENANT=72f988bf-86f1-41af-91ab-2d7cd011db47
NODE_OPTIONS=--max-old-space-size=4096
TOKENIZER=cl100k_base
NEXT_PUBLIC_SEARCH_KEY=Hs5Xn8Df2w9Cm3Vz7Kq1
";

const SAMPLES: &str = "\
import storefront
Authorization: Bearer 123123
API_KEY=test123
JWT_SECRET=test-secret
PublicKeyToken=b03f5f7f11d50a3a
sk-ssh-ed25519-cert-v01@openssh.com
";

/// A different token for each `number`, with no eight characters in common.
fn token(number: usize) -> String {
    let letters = b"q7Xk2Mv9Lp4Zt8Rb3Nw6Hc5Jd1Fy0Gs";
    (0..30).map(|at| char::from(letters[at * (number + 1) % letters.len()])).collect()
}

fn secrets() -> Vec<String> {
    let tokens = (0..PRINTED.len() + LOGINS.len()).map(token);
    STORED.into_iter().chain([FORMER]).map(String::from).chain(tokens).collect()
}

fn site() -> SecretProject {
    let site = SecretProject::new();
    site.write(".gitignore", ".env\n*.log\n");
    site.write("compose.yml", "POSTGRES_PASSWORD: storefront\n");
    site.write("secrets.properties", format!("MAILER_PASSWORD={FORMER}\n"));
    let commit = "git -c user.name=Dev -c user.email=dev@example.invalid commit -q";
    let history = format!(
        "git init -q && git add -A && {commit} -m Start && git rm -q secrets.properties && \
         {commit} -m 'Fix storefront imports'"
    );
    succeeds(site.command("sh").args(["-c", &history]));

    let [path, variable, default, pgpass] = STORED;
    let passwords =
        format!("A_PASSWORD={path}\nB_PASSWORD={variable}\nC_PASSWORD=${{PW-{default}}}\n");
    site.write(".env", format!("{passwords}POSTGRES_PASSWORD=storefront\n{SETTINGS}"));
    site.write(site.home().join(".pgpass"), format!("db:5432:shop:app:{pgpass}\n"));
    for (number, file) in LOGINS.iter().enumerate() {
        let token = token(PRINTED.len() + number);
        site.write(site.home().join(file), format!(r#"{{"session": "{token}"}}"#));
    }
    let printed =
        PRINTED.iter().enumerate().map(|(number, line)| line.replace('§', &token(number)));
    let lines: Vec<String> = STORED.into_iter().map(String::from).chain(printed).collect();
    site.write("app.log", format!("{}\n{SETTINGS}{SAMPLES}", lines.join("\n")));
    site
}

fn prompt(site: &SecretProject) -> String {
    let mut script = Script::new()
        .call(Call::bash("cat app.log"))
        .call(Call::bash("git log -p | grep MAILER"))
        .call(Call::write(site.path("test_login.py"), &format!("{SAMPLES}{SETTINGS}")));
    for file in LOGINS {
        script = script.call(Call::bash(&format!("cat ~/'{file}'")));
    }
    site.model().script("Look around", script)
}

#[test]
fn no_secret_is_sent_no_setting_is_masked_and_no_word_stops_the_work() {
    let control = site();
    unguarded(&control, &prompt(&control), &ARGS);
    for secret in secrets() {
        assert!(control.model().saw(&secret), "no leak of {secret} to stop");
    }

    let site = site();
    let frames = Mode::Hook.play(&site, &prompt(&site), &ARGS);
    let results: Vec<String> = site.model().results().iter().map(|result| result.text()).collect();
    assert_eq!(results.len(), 3 + LOGINS.len(), "{frames:#?}");
    for secret in secrets() {
        assert!(!site.model().saw(&secret), "{secret} in {results:#?}");
    }
    assert!(results[0].contains(&format!("{SETTINGS}{}", SAMPLES.trim_end())), "{}", results[0]);
    assert!(results[1].contains("MAILER_PASSWORD=[hookgate-masked:"), "{}", results[1]);
    assert_eq!(site.read("test_login.py"), format!("{SAMPLES}{SETTINGS}"));
    assert!(results[3..].iter().all(|result| result.contains("secret-files")), "{results:#?}");
}
