//! The three grades: which value gets which, and what follows from each.

use hookgate_mask::{Grade, Masker, SecretFile, Value};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{generated, placeholder};

fn env_file(text: &str) -> SecretFile {
    SecretFile::parse(".env".as_ref(), text.as_bytes())
}

fn masker(file: &SecretFile) -> Masker {
    let mut masker = Masker::new();
    for value in file.values() {
        masker.add_value(".env", value);
    }
    masker
}

#[test]
fn a_value_under_a_secret_name_is_a_secret_however_it_looks() {
    let cases = [
        (".env", "DB_PASSWORD=§", "Autumn/Leaf.31"),
        (".env", "DB_PASSWORD=§", "/Lake/Tahoe9"),
        (".env", "DB_PASSWORD=§", "$NOWFLAKE_12"),
        (".env", "DB_PASSWORD=§", "grafana.rocks.com"),
        (".env", "DB_PASSWORD=§", "sword:8080"),
        (".env", "DB_PASSWORD=§", "--verbose-otter"),
        (".env", "DB_PASSWORD=§", "20240115"),
        (".env", "DB_PASSWORD=§", "tulip"),
        (".env", "DB_PASSWORD=§", "./Dot.Slash22"),
        (".env", "DB_PASSWORD=§", "Summer.key"),
        (".env", "DB_PASSWORD=§", "your-mom-Rocks99"),
        (".env", "PASSWORD_ALICE=§", "marmalade"),
        (".env", "DB_PASSWORD=§", "{kR82mZq41x}"),
        (".env", "DB_PASSWORD=§", "$(kR82mZq41x)"),
        (".env", "DB_PASSWORD=${PW-§}", "kR82mZq41x"),
        (".env", "DB_PASSWORD=${PW:=§}", "marmalade"),
        (".env", "PASSWORD_DB=§", "marmalade"),
        (".env", "NEXT_PUBLIC_ADMIN_PASSWORD=§", "marmalade"),
        (".env", "PUBLIC_URL=https://shop:§@shop.example", "marmalade"),
        (".env", "DB=Server=db;Password=§;Pooling=true", "blue heron 7"),
        (".env", "BASIC_AUTH=ops:§", "marmalade"),
        ("config", "BUNDLE_GEMS__EXAMPLE__COM: \"me:§\"", "tulipfield"),
        (".pgpass", "db:5432:*:me:§", "sword=fish"),
        ("passwords", "db:*:shop:me:§", "sword=fish"),
        (".vault_pass", "§", "Sw0rd=fish41"),
        ("secrets.json", r#"{"password": {"value": "§"}}"#, "marmalade"),
    ];
    for (name, line, secret) in cases {
        let file = SecretFile::parse(name.as_ref(), line.replace('§', secret).as_bytes());
        assert_eq!(file.grade(), Grade::Secret, "{line} {secret}");
        let masked = masker(&file).mask(&format!("got {secret} back")).text().to_owned();
        assert!(
            masked.starts_with("got [hookgate-masked:") && masked.ends_with("] back"),
            "{masked}"
        );
    }
}

#[test]
fn a_setting_is_never_masked() {
    let random = generated(24);
    let lines = [
        "STRIPE_PRICE=price_1§",
        "STRIPE_PUBLISHABLE_KEY=pk_live_§",
        "STRIPE_KEY=pk_test_§",
        "TENANT=72f988bf-86f1-41af-91ab-2d7cd011db47",
        "AUTHORITY=https://login.example.com/72f988bf-86f1-41af-91ab-2d7cd011db47",
        "CLIENT_ID=§",
        "NODE_OPTIONS=--max-old-space-size=4096",
        "TOKENIZER=cl100k_base",
        "CACHE_KEY=products_v2",
        "LOCKING_KEY=daily_report_v2",
        "NEXT_PUBLIC_API_KEY=§",
        "NEXT_PUBLIC_MAPS_KEY=AIza§1234567",
        "VITE_SUPABASE_KEY=eyJ§.eyJ§.§",
        "PASSWORD_MIN_LENGTH=12",
        "TOKEN_GRACE=300000",
        "USE_API_KEY=always",
        "CAMPAIGN=BlackFriday2024",
        "S3_BUCKET=shop-§",
        "NEXT_PUBLIC_SENTRY_DSN=https://§@sentry.example/1",
        "SECRET_NAME=prod/shop/database",
        "TLS_PRIVATE_KEY=/etc/ssl/shop",
        "A=1\nDB_PASSWORD=$A",
    ];
    for line in lines.map(|line| line.replace('§', &random)) {
        let file = env_file(&line);
        assert_eq!(file.grade(), Grade::Setting, "{line}");
        let text = format!("{line}\nusing {}\n", line.split_once('=').unwrap().1);
        assert_eq!(masker(&file).mask(&text).text(), text);
    }
}

#[test]
fn a_file_of_ciphertext_holds_no_secret_unless_one_is_left_in_clear() {
    let sops = "password: ENC[AES256_GCM,data:§=,iv:§==,tag:§==,type:str]\nsops:\n  age:\n  \
        - recipient: age1§\n    enc: |\n      -----BEGIN AGE ENCRYPTED FILE-----\n      §\n      \
        -----END AGE ENCRYPTED FILE-----\n  kms:\n  - enc: AQIC§\n  version: 3.9.0\n";
    let files = [
        ("secrets.yaml", sops, "token: §"),
        ("secrets.yml", "$ANSIBLE_VAULT;1.1;AES256\n¤\n¤\n", "token: §"),
        ("secrets.yml", "password: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  ¤\n", "token: ¤"),
        (".env", "DOTENV_PUBLIC_KEY=\"¤\"\nAPI_KEY=\"encrypted:BD§/§==\"\n", "TOKEN=§"),
    ];
    for (name, text, clear) in files {
        let fill =
            |text: &str| text.replace('§', &generated(40)).replace('¤', &"3b9f61e0".repeat(9));
        let grade = |text: &str| SecretFile::parse(name.as_ref(), fill(text).as_bytes()).grade();
        assert_eq!(
            [grade(text), grade(&format!("{text}{clear}"))],
            [Grade::Setting, Grade::Secret]
        );
        assert_eq!(Masker::new().mask(&fill(text)).count(), 0, "{text}");
    }
}

#[test]
fn a_public_key_stays_whole_although_a_secret_begins_alike() {
    let [public, secret] =
        ["anon", "admin"].map(|role| format!("eyJ{0}.eyJ{0}{role}.{role}{0}", generated(24)));
    let masker = masker(&env_file(&format!("ANON_KEY={public}\nSERVICE_KEY={secret}")));
    let masked = masker.mask(&format!("{public} {secret}")).text().to_owned();
    assert_eq!(masked, format!("{public} {}", placeholder("SERVICE_KEY")));
}

#[test]
fn a_services_token_is_a_secret_under_any_name() {
    for name in ["NEXT_PUBLIC_KEY", "CLIENT_ID", "DB_HOST"] {
        assert_eq!(env_file(&format!("{name}=sk_live_{}", generated(24))).grade(), Grade::Secret);
    }
}

#[test]
fn a_weak_value_is_masked_only_beside_its_name_or_in_a_url() {
    let mut committed = env_file("DB_PASSWORD=storefront");
    committed.values_mut().iter_mut().for_each(Value::mark_committed);
    let files = [
        (committed, "storefront"),
        (env_file("DB_PASSWORD=password123"), "password123"),
        (env_file("DB_PASSWORD=4821"), "4821"),
        (env_file("DB_NAME=bookshop\nDB_PASSWORD=bookshop"), "bookshop"),
    ];
    for (file, word) in files {
        let masker = masker(&file);
        assert_eq!(file.grade(), Grade::Weak, "{word}");
        let ordinary = format!("import {word}\nDB_PASSWORD is not {word}\nhttps://db/{word}@2\n");
        assert_eq!(masker.mask(&ordinary).text(), ordinary);
        let places = [
            "DB_PASSWORD=§",
            "{'db_password': '§'}",
            "\x1b[31mDB_PASSWORD\x1b[m = §\n",
            "│ DB_PASSWORD             │ § │",
            "postgres://shop:§@db/shop",
        ];
        for place in places {
            let text = place.replace('§', word);
            assert_eq!(masker.mask(&text).text(), place.replace('§', &placeholder("DB_PASSWORD")));
            assert_eq!(masker.find_secrets(&text).count(), 0, "{text}");
        }
    }
}

#[test]
fn committing_a_value_lowers_its_grade_unless_it_is_a_real_secret() {
    let cases = [
        ("DB_PASSWORD=storefront".into(), Grade::Weak),
        ("DATABASE_URL=postgres://shop:shop_dev@db".into(), Grade::Weak),
        (format!("ASSETS={}", generated(20)), Grade::Setting),
        ("DB_PASSWORD=Harbor-Lamp-71".into(), Grade::Secret),
        (format!("API_KEY={}", generated(20)), Grade::Secret),
        (format!("MAPS_KEY={}", generated(20)), Grade::Secret),
        (format!("ASSETS=ghp_{}", generated(36)), Grade::Secret),
    ];
    for (line, grade) in cases {
        let mut file = env_file(&line);
        assert_eq!(file.grade(), Grade::Secret, "{line}");
        file.values_mut().iter_mut().for_each(Value::mark_committed);
        assert_eq!(file.grade(), grade, "{line}");
    }
}

#[test]
fn a_finding_has_its_name_grade_and_position() {
    let text = format!("é ghp_{} PGPASSWORD=hunter22", generated(36));
    let masker = Masker::new();
    let found: Vec<_> = masker.find(&text).map(|it| (it.name, it.grade, it.span)).collect();
    assert_eq!(found, [("github-token", Grade::Secret, 3..43), ("password", Grade::Weak, 55..63)]);
}

#[test]
fn a_read_reveals_something_only_if_it_prints_a_secret_or_a_weak_value() {
    let key = generated(24);
    let file = env_file(&format!("PORT=3000\nDB_NAME=shop\nDB_PASSWORD=shop\nAPI_KEY={key}\n"));
    for harmless in ["PORT=3000", "DB_NAME=shop\n", "DB_PASSWORD\nAPI_KEY"] {
        assert!(!file.would_reveal(harmless), "{harmless}");
    }
    for telling in ["DB_PASSWORD=shop", "3000\nshop\n", &key, &key[4..16]] {
        assert!(file.would_reveal(telling), "{telling}");
    }
    let binary = SecretFile::parse("keys.db".as_ref(), b"SQLite format 3\0");
    assert!(binary.grade() == Grade::Secret && binary.would_reveal("anything"));
}

#[test]
fn the_view_of_a_file_shows_only_what_is_plainly_a_setting() {
    let lines = [
        ("# The shop, on port 3000", None),
        ("PORT=3000 # as in the README", None),
        ("export NODE_ENV=\"staging-2\"", None),
        ("API=https://api.example.com/v2/orders", None),
        ("PRICE=price_1x9Kq2mPz41Lw", None),
        ("API_KEY=", None),
        ("DB_PASSWORD='marmalade'", Some("DB_PASSWORD='§DB_PASSWORD]'")),
        ("TEST_PASSWORD=password123", Some("TEST_PASSWORD=§TEST_PASSWORD]")),
        ("PIN=12", Some("PIN=§PIN]")),
        ("DB=mysql://me:herring@db:3306/shop", Some("DB=mysql://me:§DB]@db:3306/shop")),
        ("OTHER=opensesame-otter", Some("OTHER=§OTHER]")),
        ("# the admin password is tulip", Some("# the admin password is §password]")),
        ("# try mackerel77 on staging", Some("# try §secret] on staging")),
    ];
    for line_break in ["\n", "\r\n"] {
        for (line, shown) in lines {
            let view =
                env_file(&format!("A=1\n{line}\n").replace('\n', line_break)).with_values_hidden();
            let shown = shown.unwrap_or(line).replace('§', "[hookgate-masked:");
            assert_eq!(view, format!("A=1\n{shown}\n"));
        }
    }
}

#[test]
fn the_view_hides_the_values_of_other_formats() {
    let files = [
        ("a.json", "{\"db\":{\"host\":\"db.local\",\"password\":\"§\"}}"),
        ("a.json", "{\n  \"host\": \"db.local\",\n  \"password\": \"§\"\n}"),
        ("a.yml", "host: db.local\npassword: |\n  §\n  one more line\n"),
        (".env", "HOST=db.local\nNOTES=\"first\n§\nlast\"\n"),
        (".netrc", "machine db.local login me password §\n"),
        ("settings.xml", "<url>db.local</url>\n<password>§</password>\n"),
    ];
    for (name, text) in files {
        let file = SecretFile::parse(name.as_ref(), text.replace('§', "tulip7x").as_bytes());
        let view = file.with_values_hidden();
        assert!(view.contains("db.local") && !view.contains("tulip"), "{view}");
    }
}

fn malformed_text() -> impl Strategy<Value = String> {
    let pieces = "A|PASSWORD|token|name|value|=|:| |\n|\r|\"|'|“|é|\\|#|;|,|${|}|{|[|://|@|-|\0|\
        -----BEGIN PRIVATE KEY-----|$ANSIBLE_VAULT;|x9Kq2mPz|otter|1234";
    let pieces = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(pieces, 0..16).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_text_around_a_password_lets_it_out(before in malformed_text(), after in malformed_text()) {
        let file = env_file(&format!("{before}\nDB_PASSWORD=marmalade\n{after}"));
        prop_assert!(file.would_reveal("marmalade"));
        prop_assert!(!file.with_values_hidden().contains("marmalade"));
    }
}

#[test]
fn debug_output_shows_no_value() {
    let file = env_file("DB_PASSWORD=marmalade");
    let masker = masker(&file);
    let debug = format!("{file:?} {:?}", masker.find("marmalade").next().unwrap());
    assert!(debug.contains("DB_PASSWORD") && !debug.contains("marmalade"), "{debug}");
}
