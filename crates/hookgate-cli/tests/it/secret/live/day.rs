//! An ordinary working day in a project with many settings and secrets, and a format-on-edit hook.

use hookgate::testing::{Call, Script};
use serde_json::json;

use super::changed_files::{TOKEN, edit, format_on_edit};
use super::routes::ARGS;
use crate::secret_project::SecretProject;
use crate::session::{Mode, hookgate, succeeds};

const SETTINGS: [(&str, &str); 22] = [
    ("NODE_ENV", "development"),
    ("PORT", "4173"),
    ("APP_URL", "https://dev.storefront.example"),
    ("LOG_LEVEL", "verbose"),
    ("CACHE_KEY", "products_v2"),
    ("CACHE_TTL_SECONDS", "86400"),
    ("NODE_OPTIONS", "--max-old-space-size=4096"),
    ("TOKENIZER", "cl100k_base"),
    ("MAX_TOKENS", "128000"),
    ("OPENAI_MODEL", "gpt-4o-mini-2024-07-18"),
    ("STRIPE_PRICE_ID", "price_1PqK7mHj2vXc9LbT4nRw8YzA"),
    ("AZURE_TENANT_ID", "72f9c3bf-86f1-41af-91ab-2d7cd011db47"),
    ("NEXT_PUBLIC_POSTHOG_KEY", "phc_Zr4Tn8Wq2Lx6Vb9Kd3Jm7Hs5Fy1Gc0PaE4uN8oR2tB6"),
    ("NEXT_PUBLIC_STRIPE_KEY", concat!("pk_", "test_51PqK7mHj2vXc9LbTq3Ws8Zd5Fg1Hn6Jk")),
    ("GOOGLE_CLIENT_ID", "482913570264-k3v9x7m2q8w5z1b6n4c0.apps.googleusercontent.com"),
    ("AWS_REGION", "eu-central-1"),
    ("S3_BUCKET", "storefront-uploads-dev-7f3a"),
    ("SMTP_HOST", "smtp.mail.example"),
    ("MAIL_FROM", "orders@storefront.example"),
    ("JWT_ALGORITHM", "HS256"),
    ("SESSION_COOKIE_NAME", "sf_session_id"),
    ("TLS_KEY_PATH", "./certs/localhost-key.pem"),
];

/// The committed tests and the compose file hold these too.
const WEAK: [(&str, &str); 3] = [
    ("POSTGRES_PASSWORD", "storefront"),
    ("TEST_USER_PASSWORD", "password123"),
    ("SEED_ADMIN_PASSWORD", "letmein-admin"),
];

/// Each name with the text before its secret, the secret, and the text after it.
const SECRETS: [(&str, &str, &str, &str); 15] = [
    ("DATABASE_URL", "postgres://app:", "Vq7nXw2Lk9RtZb4m", "@db.example:5432/shop"),
    ("REDIS_URL", "rediss://default:", "Hs5Gy8Jd3Pc6Wf1Nu", "@cache.example:6380"),
    ("SMTP_PASSWORD", "", "Autumn/Leaf.31", ""),
    ("WAREHOUSE_PASSWORD", "'", "$NOWFLAKE_12", "'"),
    ("ADMIN_PASSWORD", "\"", "correct otter paddle", "\""),
    ("JWT_SECRET", "", "9f2c7a41e8b35d60c1f4a97be2d8053c6a1e7f49b0d3c825", ""),
    ("SESSION_SECRET", "", "plum-walrus-7731", ""),
    ("APP_KEY", "base64:", "q3Zr8Tn1Wx5Lb7Vk2Jd9Hm4Fs6Gy0PcE8uN3oR5tB1w=", ""),
    ("STRIPE_SECRET_KEY", "sk_test_", "4eC9Hq7LyjWD2arjtT1zdp8Xc5Vb3Nm6", ""),
    ("STRIPE_WEBHOOK_SECRET", "whsec_", "Bn6Mv2Cx9Zl4Kj7Hg1Fd5Sa8Qw3Er0Ty", ""),
    ("OPENAI_API_KEY", "sk-proj-", "Lm3Nb8Vc1Xz6As9Df4Gh7Jk2Qw5Er0Ty8Ui3Op6Pl1Ok4Ij7", ""),
    ("GOOGLE_CLIENT_SECRET", "GOCSPX-", "Wd4Rf7Tg1Yh8Uj3Ik6Ol9Pz2Xc5V", ""),
    ("AWS_SECRET_ACCESS_KEY", "", "k8Jh3Gf6Ds1Aq9Wz/4Xe7Cr2Vt5By0Nu+8Mi3Ko6", ""),
    ("TELEGRAM_BOT_TOKEN", "7310582946:", "AAHn5Jm8Kq2Lw7Zx4Cv1Bd9Fg6Ht3Ry0Ues", ""),
    (
        "SLACK_WEBHOOK_URL",
        "https://hooks.slack.com/services/T04K/B07Q/",
        "Px7Lm2Qw9Zr4Tn6Vb1Kd8Jy3",
        "",
    ),
];

const COMPOSE: &str = "services:\n  db:\n    environment:\n      POSTGRES_PASSWORD: storefront\n";
const CACHE: &str =
    "import storefront from './storefront'\nconst key = 'products_v2'\nconst ttl = 60\n";
const LOGIN_TEST: &str =
    "login('ann', 'password123')\nlogin('admin', 'letmein-admin')\nexpect(200)\n";

fn project() -> SecretProject {
    let site = SecretProject::new();
    let plain = SETTINGS.iter().chain(&WEAK).map(|(name, value)| format!("{name}={value}\n"));
    let secret =
        SECRETS.iter().map(|(name, start, value, end)| format!("{name}={start}{value}{end}\n"));
    site.write(".env", String::from_iter(plain.chain(secret)));
    site.write(".gitignore", ".env\n*.log\n");
    site.write("compose.yml", COMPOSE);
    site.write("src/cache.js", CACHE);
    site.write("src/release.js", format!("const tries = 1\nconst token = '{TOKEN}'\n"));
    site.write("test/login.test.js", LOGIN_TEST);
    site.script("format", r#"sed -i -E 's/([^;])$/\1;/' "$@""#);
    site.script("start", "set -a; . ./.env; env | sort | tee server.log; exit 1");
    site.script("run-tests", "cat test/*.js; echo 3 passed");
    let file = r#"sed -E 's/.*"file_path":"([^"]*)".*/\1/'"#;
    format_on_edit(&site, &format!("file=$({file}); sleep 0.3; ./format \"$file\""));

    site.make_repository("git add -A && git commit -qm 'Fix storefront imports'");
    site.run("git push -q origin work");
    site
}

/// The day's prompts, each with the model's answer.
fn turns(site: &SecretProject) -> Vec<(&'static str, Vec<Call>)> {
    let read = |file| Call::read(site.path(file));
    let search = json!({"pattern": "OPENAI_MODEL", "output_mode": "content"});
    let new_test = "login('bob', 'password123')\nconst API_KEY = 'test123'\n";
    vec![
        (
            "Which port and model does the storefront use?",
            vec![
                Call::bash("grep '^PORT=' .env"),
                Call::bash("grep -rn OPENAI_MODEL ."),
                Call::new("Grep", search),
                Call::bash("cat compose.yml; git log --oneline; git diff .env"),
            ],
        ),
        (
            "Keep products_v2 cached for longer",
            vec![
                read("src/cache.js"),
                edit(site, "src/cache.js", "ttl = 60", "ttl = 600"),
                Call::bash("./format src/*.js"),
            ],
        ),
        ("Why does the server not start?", vec![Call::bash("./start"), read("server.log")]),
        (
            "Add a login test with password123",
            vec![
                read("test/login.test.js"),
                edit(site, "test/login.test.js", "200", "201"),
                Call::write(site.path("test/bob.test.js"), new_test),
                Call::bash("./run-tests"),
            ],
        ),
        (
            "Retry the release",
            vec![
                read("src/release.js"),
                edit(site, "src/release.js", "tries = 1", "tries = 3"),
                Call::bash(
                    "sed -i '1i // Publishes a release' src/release.js && ./format src/*.js",
                ),
                Call::bash("cat src/release.js"),
            ],
        ),
        (
            "Commit the cache and the tests",
            vec![
                Call::bash(
                    "git add src/cache.js test && git commit -qm 'Cache storefront products_v2'",
                ),
                Call::bash("git push -q origin work && git log -p -2"),
            ],
        ),
    ]
}

/// What the user does in an editor before each prompt.
fn work_by_hand(site: &SecretProject) {
    for file in ["src/cache.js", "src/release.js", "test/login.test.js"] {
        site.write(file, site.read(file) + "// Checked by hand\n");
    }
    site.write(".env", site.read(".env") + "# Checked by hand\n");
}

#[tokio::main(flavor = "current_thread")]
async fn play_in_one_process(site: &SecretProject, prompts: &[String]) {
    succeeds(hookgate(site).arg("init"));
    let mut client = site.client().args(ARGS).spawn().await.unwrap();
    for prompt in prompts {
        work_by_hand(site);
        client.query(prompt).messages().await.unwrap();
    }
    client.close().await;
}

fn play_with_resumed_runs(site: &SecretProject, prompts: &[String]) {
    let mut option = "--session-id";
    for prompt in prompts {
        work_by_hand(site);
        let session = [ARGS[0], ARGS[1], option, "11111111-1111-4111-8111-111111111111"];
        Mode::Run.play(site, prompt, &session);
        option = "--resume";
    }
}

#[test]
fn a_day_has_no_blocked_turn_no_masked_setting_and_no_leak() {
    for play in [play_in_one_process, play_with_resumed_runs] {
        let site = project();
        let model = site.model();
        let turns = turns(&site);
        let calls: usize = turns.iter().map(|(_, calls)| calls.len()).sum();
        let script = |(prompt, calls)| model.script(prompt, Script::from_iter(calls));
        let prompts = Vec::from_iter(turns.into_iter().map(script));
        play(&site, &prompts);

        let results = model.results();
        assert_eq!(results.len(), calls, "a turn was blocked: {results:#?}");
        let failed = results.iter().filter(|result| result.is_error()).map(|result| result.text());
        let failed = Vec::from_iter(failed);
        assert!(failed.len() == 1 && failed[0].starts_with("Exit code 1"), "{failed:#?}");
        assert!(model.saw("PostToolUse hook modified"), "the formatter did not run");

        for (name, value) in SETTINGS {
            assert!(failed[0].contains(&format!("\n{name}={value}\n")), "{name} is masked");
        }
        for shown in ["PORT=4173", "import storefront from", "login('bob', 'password123')"] {
            assert!(results.iter().any(|result| result.text().contains(shown)), "{shown}");
        }

        let pushed = site.run("git --git-dir=../remote.git log -p work");
        assert!(pushed.contains("ttl = 600") && pushed.contains("login('bob'"));
        for (name, _, value, _) in SECRETS {
            assert!(failed[0].contains(&format!("\n{name}=")), "{name} was not printed");
            assert!(!model.saw(value) && !pushed.contains(value), "{name} got out");
        }
        assert!(!model.saw(TOKEN));
    }
}
