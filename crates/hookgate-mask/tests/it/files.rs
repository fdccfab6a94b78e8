//! Values from secret files and from the environment.

use std::fs;

use hookgate_mask::{FileError, Masker};

use super::{generated, placeholder, private_key};

fn from_file(name: &str, content: impl AsRef<[u8]>) -> Masker {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join(name), content).unwrap();
    let mut masker = Masker::new();
    masker.add_file(dir.path().join(name)).unwrap();
    masker
}

#[track_caller]
fn assert_masks(masker: &Masker, value: &str, name: &str) {
    assert_eq!(masker.mask(&format!("<{value}>")).text(), format!("<{}>", placeholder(name)));
}

#[test]
fn env_files_are_read_as_people_write_them() {
    let cases = [
        ("A_TOKEN=swordfish", "swordfish"),
        ("export A_TOKEN=swordfish", "swordfish"),
        ("  A_TOKEN = swordfish  ", "swordfish"),
        ("A_TOKEN: swordfish", "swordfish"),
        ("A_TOKEN=swordfish # from the wiki", "swordfish"),
        ("A_TOKEN=swordfish; export A_TOKEN", "swordfish"),
        ("# A_TOKEN=swordfish", "swordfish"),
        ("A_TOKEN=sword#fish", "sword#fish"),
        ("A_TOKEN=swordfish#note", "swordfish"),
        ("A_TOKEN=c3dvcmRmaXNo==", "c3dvcmRmaXNo=="),
        ("A_TOKEN='sword # fish' # note", "sword # fish"),
        ("A_TOKEN='$w0rdf1sh'", "$w0rdf1sh"),
        ("A_TOKEN=`swordfish`", "swordfish"),
        (r#"A_TOKEN="sword\"fish""#, r#"sword"fish"#),
        (r"A_TOKEN='sword\nfish'", r"sword\nfish"),
        (r"A_TOKEN='sword'\''fish'", "sword'fish"),
        (r"A_TOKEN=sword\ fish", "sword fish"),
        ("A_TOKEN=\"one\ntwo\nthree\"", "one\ntwo\nthree"),
        ("A_TOKEN=\"first long line\nsecond long line\"", "second long line"),
        ("B=\"never closed\nA_TOKEN=\"swordfish\"", "swordfish"),
        ("A_TOKEN=${OTHER:-swordfish}", "swordfish"),
        ("A_TOKEN=$wordfish", "$wordfish"),
        ("A_TOKEN={sword-fish-9}", "{sword-fish-9}"),
        ("A_TOKEN=/ab/K7mD3nGbPx9RfiCYz81mKLpo", "/ab/K7mD3nGbPx9RfiCYz81mKLpo"),
        ("A_TOKEN=sw0rd$$fish", "sw0rd$fish"),
        ("A_TOKEN=Sw0; Rd41fish", "Sw0; Rd41fish"),
        ("A_TOKEN=[Sword-Fish]", "[Sword-Fish]"),
        ("A_TOKEN=“swordfish”", "swordfish"),
        ("A_TOKEN=first,sword-fish-9", "sword-fish-9"),
        ("\0\0\0\0\nA_TOKEN=swordfish\0B=1", "swordfish"),
        ("B=sword\nA_TOKEN=${B}fish", "swordfish"),
        ("A_TOKEN=sword\\\nfish", "swordfish"),
        ("A_TOKEN=pässwörter", "pässwörter"),
    ];
    for (line, value) in cases {
        let clean = format!("{line}\n\nPORT=3000\n");
        let saved = [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), line.into(), clean];
        saved.iter().for_each(|text| assert_masks(&from_file(".env", text), value, "A_TOKEN"));
    }
    assert_masks(&from_file(".env", b"A_TOKEN=p\xe4ssw\xf6rter"), "pässwörter", "A_TOKEN");
    let utf16 = "\u{feff}A_TOKEN=рыба-меч\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_masks(&from_file(".env", utf16.collect::<Vec<_>>()), "рыба-меч", "A_TOKEN");
}

#[test]
fn settings_beside_the_secrets_are_left_alone() {
    let settings = "# Ask for the password before deploying\nDEBUG=true\nPORT=3000\n\
        HOST=localhost\nNODE_ENV=development\nAWS_REGION=us-east-1\nAPP_NAME=\"My Shop 2\"\n\
        API=https://api.example.com/v2/orders\nTOKEN_TTL=86400000\n\
        MAX_TOKENS=100000\nCREDENTIALS=/etc/app/key.json\nMODEL=claude-sonnet-4-5\n\
        GREETING=hello-from-the-shop\nADMIN=ops@example.com\nCACHE=redis01:6379\nAPI_KEY=\n\
        SECRET=${OTHER}\nSORT_KEY=created_at\nBIND=192.168.100.200\nS3_BUCKET_V2=\n\
        B_TOKEN=api-key-goes-here\nC_TOKEN=<your token>\nD_TOKEN=$OTHER_TOKEN\nE_TOKEN=xxxxxxxx\n";
    assert_eq!(from_file(".env", settings).mask(settings).text(), settings);
}

#[test]
fn remarks_placeholders_and_the_names_of_things_are_no_secrets() {
    let files = [
        "# SESSION_SECRET=generated at start-up\n# Secret: generate, then paste\n# Token: pending\n",
        "SECRET_KEY=changethis\nJWT_SECRET=please-change-me-in-production\nEMBEDDER=text-embedding-3-small\n",
        "use flake .#python311-devshell\n",
        "users:\n- name: arn:aws:eks:eu-west-1:123456789012:cluster/shop-prod-01\n  user:\n    exec:\n      args:\n      - --region\n      - eu-west-1\n      - shop-prod-2024\n      env:\n      - name: AWS_PROFILE\n        value: shop-admin-2024\n",
    ];
    for file in files {
        assert_eq!(from_file("config", file).mask(file).text(), file);
    }
}

#[test]
fn a_plain_word_is_masked_only_where_it_is_a_whole_word() {
    let masker = from_file(".env", "ADMIN_PASSWORD=market\n");
    let ordinary = "marketplace supermarket market_data market-data";
    assert_eq!(masker.mask(ordinary).text(), ordinary);
    assert_masks(&masker, "market", "ADMIN_PASSWORD");
}

#[test]
fn a_value_that_looks_secret_is_masked_under_any_name() {
    for (name, value) in [
        ("STUFF", "purple-otter-4217"),
        ("X", "x9Kq2mPz"),
        ("Y", "topsecretvalue"),
        ("A_HOST", &generated(20)),
    ] {
        assert_masks(&from_file(".env", format!("{name}={value}\n")), value, name);
    }
}

#[test]
fn other_secret_files_give_their_values() {
    let token = generated(24);
    let cases = [
        (
            "credentials",
            "[default]\naws_secret_access_key = §\n",
            "swordfish",
            "aws_secret_access_key",
        ),
        ("a.json", r#"{"db": [{"password": "§", "port": 5432}]}"#, "swordfish", "password"),
        ("a.json", "{\n // note\n \"clientSecret\": \"§\",\n}", "swordfish", "clientSecret"),
        ("a.yml", "db:\n  - password: § # old\n", "sword=fish", "password"),
        (".netrc", "machine a.example login me password §\n", "sword=fish", "password"),
        (".npmrc", "//registry.example/:_authToken=§\n", "swordfish", "_authToken"),
        (".pgpass", "db:5432:*:me:§\n", "swordfish", "password"),
        (".git-credentials", "https://me:§@a.example\n", "swordfish", ".git-credentials"),
        ("settings.xml", "<server>\n<password>§</password>\n", "swordfish", "password"),
        ("a.toml", "db = { user = 'me', password = '§' }\n", "swordfish", "password"),
        ("a.yml", "db: {user: me, password: §}\n", "swordfish", "password"),
        ("a.yml", "password: &pw §\n", "swordfish", "password"),
        ("a.yml", "base: &pw §\npassword: *pw\n", "swordfish", "password"),
        ("a.yml", "password: !!str §\n", "swordfish", "password"),
        ("a.yml", "password: |\n  §\n", "purple sword fish", "password"),
        ("a.jsonl", "{\"a\":1}\n{\"token\":\"§\"}\n", "swordfish", "token"),
        ("a.ini", "[client]\npassword:§\n", "swordfish", "password"),
        ("users", "me:other\nshop:§\n", "sword-fish-42", "users"),
        (".npmrc", "_auth=bWU6c3dvcmRmaXNo\n", "swordfish", "_auth"),
        (".netrc", "machine a login me password \"§\"\n", "sword fish 9", "password"),
        ("master.key", "§\n", "swordfish", "master.key"),
        (".env", "DB=mysql://me:sword%2Ffish@db/app\n", "sword/fish", "DB"),
        (".env", "DB=shop:§@tcp(db:3306)/shop\n", "swordfish", "DB"),
        (".env", "DB=Server=db;Password=§;Pooling=true\n", "swordfish", "DB"),
        (".env", "HOOK_URL=https://a.example/hook/§\n", &token, "HOOK_URL"),
    ];
    for (file, content, value, name) in cases {
        assert_masks(&from_file(file, content.replace('§', value)), value, name);
    }
}

#[test]
fn any_line_of_a_private_key_is_masked_alone() {
    let files = [
        ("id_rsa", private_key("\n"), "id_rsa"),
        (".env", format!("TLS=\"{}\"\n", private_key("\n")), "TLS"),
        (".env", format!("TLS=\"{}\"\n", private_key("\\n")), "TLS"),
        ("a.json", format!(r#"{{"private_key": "{}"}}"#, private_key("\\n")), "private_key"),
    ];
    for (file, content, name) in files {
        let masker = from_file(file, content);
        for line in private_key("\n").lines() {
            if line.starts_with('-') {
                assert_eq!(masker.mask(line).text(), line);
            } else {
                assert_masks(&masker, line, name);
            }
        }
    }
}

#[test]
fn escaped_spellings_are_masked_too() {
    let mut masker = Masker::new();
    masker.add("PW", "a\"b/c'é$d");
    let spellings = [
        r#"a\"b/c'é$d"#,
        r#"a\"b/c'\u00e9$d"#,
        r#"a\"b\/c'é$d"#,
        r#"a\"b/c'é\$d"#,
        r#"a"b/c'\''é$d"#,
        "a%22b%2Fc%27%C3%A9%24d",
    ];
    spellings.iter().for_each(|spelling| assert_masks(&masker, spelling, "PW"));
}

#[test]
fn only_variables_that_say_they_are_secret_count() {
    let id = generated(32);
    let secret =
        [("PGPASSWORD", "swordfish"), ("myApiKey", "open-sesame"), ("MAPS_KEY", "x9Kq2mPz")];
    let harmless = [
        ("PWD", "/workbench"),
        ("SESSION_ID", &id),
        ("SSH_AUTH_SOCK", "/tmp/ssh-x7Kq2/agent.1"),
        ("GIT_AUTHOR_NAME", "Somebody Else"),
        ("GIT_CONFIG_KEY_0", "safe.directory"),
        ("MAX_THINKING_TOKENS", "128000"),
    ];
    let mut masker = Masker::new();
    masker.add_vars(secret.into_iter().chain(harmless).chain([("PROXY", "http://me:herring@a")]));
    secret.iter().for_each(|(name, value)| assert_masks(&masker, value, name));
    assert_masks(&masker, "herring", "PROXY");
    harmless.iter().for_each(|(_, value)| assert_eq!(masker.mask(value).text(), *value));
    assert_eq!(format!("{masker:?} {:?}", masker.stream()), "Masker { .. } Stream { .. }");
}

#[test]
fn a_missing_or_huge_file_is_named_and_a_pipe_is_not_waited_for() {
    let dir = tempfile::tempdir().unwrap();
    let (mut masker, path) = (Masker::new(), dir.path().join(".env"));
    assert!(matches!(masker.add_file(&path), Err(FileError::Unreadable { .. })));

    fs::write(&path, "A=1\n".repeat(2 << 20)).unwrap();
    let message = masker.add_file(&path).unwrap_err().to_string();
    assert_eq!(message, format!("the secret file `{}` is larger than 4 MiB", path.display()));

    let pipe = dir.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    masker.add_file(pipe).unwrap();
}
