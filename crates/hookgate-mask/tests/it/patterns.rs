//! Secrets that are known by their form, and the ordinary text that resembles them.

use hookgate_mask::Masker;

use super::{generated, placeholder, private_key};

#[test]
fn tokens_are_masked_wherever_they_stand() {
    let tokens = [
        ("github-token", format!("ghp_{}", generated(36))),
        ("github-token", format!("github_pat_{}_{}", generated(22), generated(59))),
        ("anthropic-key", format!("sk-ant-api03-{}-{}", generated(40), generated(20))),
        ("api-key", format!("sk-proj-{}", generated(48))),
        ("aws-access-key", format!("AKIA{}", generated(16).to_uppercase())),
        ("slack-token", format!("xoxb-1234567890-{}", generated(24))),
        ("stripe-key", format!("sk_live_{}", generated(24))),
        ("google-key", format!("AIza{}", generated(35))),
        ("gitlab-token", format!("glpat-{}", generated(20))),
        ("sendgrid-key", format!("SG.{}.{}", generated(22), generated(43))),
        ("discord-token", format!("MTI{}.{}.{}", generated(23), generated(6), generated(38))),
        ("jwt", format!("eyJ{0}.eyJ{0}.{0}", generated(30))),
    ];
    let places =
        ["@", "é@é", "it is @.", "-@\n", "a\\n@\\n", "\x1b[1;32m@\x1b[0m", "${T:-@}", "x%3D@&y"];
    for (name, token) in tokens {
        for place in places {
            let text = place.replace('@', &token);
            let masked = Masker::new().mask(&text);
            assert_eq!(masked.text(), place.replace('@', &placeholder(name)), "{text}");
            assert_eq!(masked.count(), 1);
        }
    }
}

#[test]
fn a_value_is_not_secret_for_what_follows_in_another_object_or_command() {
    let places = [
        r#"{"value": "§", "name": "BUILD_ID"}"#,
        r#"[{"value": "§"}, {"name": "API_KEY"}]"#,
        "echo § | base64; docker login --password-stdin",
        "echo §\ndocker login --password-stdin",
    ];
    for place in places {
        let text = place.replace('§', &generated(24));
        assert_eq!(Masker::new().mask(&text).text(), text);
    }
}

#[test]
fn a_manuals_login_is_left_alone() {
    for url in ["ftp://rms:secret123@example.com", "https://jo:a%20secret@shop.de"] {
        assert_eq!(Masker::new().mask(url).text(), url);
    }
    assert_eq!(Masker::new().mask("ftp://rms:herring@shop.de").count(), 1);
}

#[test]
fn only_the_secret_part_of_a_credential_is_masked() {
    let random = generated(24);
    let cases = [
        ("postgres://app:§@db:5432/app", "hunter2", "url-password"),
        ("client_secret: §", "Ab18Q~x7Kd.Lm2_Qz9-Tv4Rw6", "secret"),
        ("password: §\n", "Gr7ü§Kp2ßWx9Lq4", "password"),
        ("curl -fsSLu 'shop:§' https://example.com", "Zq8!mVt41x", "password"),
        (
            "KEY = 'django-insecure-§'",
            "7k#v2(q9x!m4z@w8r$t1n^b6c&y3p*d5f)h0j-s+e=u_a%l",
            "django-key",
        ),
        ("sql.Open(\"mysql\", \"shop:§@tcp(db:3306)/shop\")", "Fy3q7Xd1", "password"),
        ("dsn := \"shop:§@unix(/run/db)/shop\"", "Fy3q7Xd1", "password"),
        ("$db['password'] = '§';", "n6Yc1Hs8Pj3Gv5", "password"),
        ("jdbc:postgresql://db/shop?user=shop&password=§", "Zt4Kq9Xw2Mv7Lp", "password"),
        ("CREATE USER shop WITH PASSWORD '§';", "p7Wq2Nz9Xk4Tb8", "password"),
        ("machine example.com login me password §", "u8Rk3Zp6Wq1Xn5", "password"),
        ("redis://:§@cache", "p@ss:w0rd", "url-password"),
        ("https://§@github.com/a/b", &random, "url-password"),
        ("curl -H 'Authorization: Bearer §' x", "made-up-value", "authorization"),
        (r#"{"authorization": "Basic §"}"#, "dXNlcjpodW50ZXIy==", "authorization"),
        ("sent bearer § twice", &random, "authorization"),
        ("curl -u deploy:§ https://x", "swordfish", "password"),
        ("curl --user='deploy:§'", "sword;fish", "password"),
        ("curl -H 'X-Api-Key: §'", &random, "key"),
        ("password: '§'", "x7Kp2mQz9L", "password"),
        ("Cookie: a=1; remember_me=§", &random, "session"),
        ("api_key: '§'", "x7Kp2mQz9LwB", "key"),
        ("OTEL_EXPORTER_OTLP_HEADERS=x-honeycomb-team=§", &random, "api-key"),
        ("{\n \"value\": \"§\",\n \"slot\": 1,\n \"name\": \"API_KEY\"\n}", &random, "secret"),
        ("echo \"§\" | docker login -u me --password-stdin", &random, "secret"),
        ("echo -n § | gh auth login --with-token", &random, "secret"),
        ("gh secret set DEPLOY --body '§'", &random, "secret"),
        ("aws_secret_access_key = §", &random, "key"),
        (r#"{\"client_secret\":\"§\"}"#, &random, "secret"),
        ("GET /feed?access_token=§&page=2", &random, "token"),
        ("PGPASSWORD=§ psql", "hunter2!x", "password"),
        ("  password: §\n", "q7&Zr2$kVm9!xTe4Lw", "password"),
        ("password = \"§\"", "q7(Zr2]kV;m9,xT4", "password"),
        ("Uid=shop;Pwd=§;Pooling=true", &random, "password"),
        ("<password>§</password>", &random, "password"),
        ("define('DB_PASSWORD', '§');", &random, "password"),
        ("- name: DB_PASSWORD\n  value: §\n", &random, "password"),
        ("CREATE USER a IDENTIFIED BY '§';", &random, "password"),
        ("mysql -u shop -p§ shop", "Lq8v3Zt6Km", "password"),
        ("Authorization: OAuth §", &random, "authorization"),
        ("Authorization: Token §", "8f3a1c9e:e61b%2F7d0a", "authorization"),
        ("redis-cli -a § ping", &random, "password"),
        ("curl -su §: https://x", &random, "password"),
        ("secret: &jwt §\n", &random, "secret"),
        ("Cookie: sessionid=§; theme=dark", &random, "session"),
        ("{\"name\": \"API_KEY\",\n \"type\": \"plain\",\n \"value\": \"§\"}", &random, "key"),
        ("{\"Name\": \"/shop/db_password\", \"Value\": \"§\"}", &random, "password"),
        ("║ JWT_SECRET        │ § ║", &random, "secret"),
        ("| 1 | webhook_secret | § |", &random, "secret"),
        ("token                §\n", &random, "token"),
        ("\x1b[34m\"token\"\x1b[0m: \x1b[32m\"§\"\x1b[0m", &random, "token"),
        ("APP_KEY=base64:§", "e32limOM4xiLVgeXx7Dcd2JUBhgDsBZrVdRwfU7+Aaw=", "key"),
        ("const API_TOKEN: &str = \"§\";", &random, "token"),
        ("secret = process.env.JWT_SECRET || '§';", &random, "secret"),
        ("│ api_key │ string │ § │", &random, "key"),
        ("API_TOKEN,§,production", &random, "token"),
        ("<string name=\"api_key\">§</string>", &random, "key"),
        ("<name>db.password</name>\n  <value>§</value>", &random, "password"),
        ("password: >-\r\n  §\r\n", &random, "password"),
        ("var apiToken string = \"§\"", &random, "token"),
        ("Host=db;Password=§;Pooling=true", "blue heron 7", "password"),
        ("Host=db;Password=\"§\";", "blue;heron", "password"),
        ("DB_PASSWORD_PROD=§", &random, "password"),
        ("https://api.telegram.org/bot123456789:AA§/getMe", &random, "telegram-token"),
        ("Server=db;User Id=shop;Password=§;Pooling=true", "marmalade", "password"),
        ("Password=§;Server=db", "Blue!Heron77", "password"),
        ("  database-url: §\n", "cG9zdGdyZXM6Ly9zaG9wOmhlcnJpbmdAZGI=", "encoded-url"),
        ("requests.get(url, auth=(\"shop\", \"§\"))", "Gull!Harbor83", "password"),
        ("HTTPBasicAuth('shop', '§')", &random, "password"),
        ("'auth' => 1, auth: ['shop', '§']", &random, "password"),
        ("new NetworkCredential(\n  \"shop\",\n  \"§\");", &random, "password"),
        ("smtp.login(\"shop@mail.test\", \"§\")", &random, "password"),
        ("https://shop.azurewebsites.net/api/sync?code=§&n=1", &random, "api-key"),
        ("/weather?q=Oslo&appid=§", "3f9c1e7ab2d84f60915ce8a7d4b3f021", "api-key"),
        ("login --password § now", "hunter22", "password"),
        ("https://hooks.slack.com/services/§", "T01/B02/abcdefghijklmnop", "webhook"),
    ];
    for (place, secret, name) in cases {
        let text = place.replace('§', secret);
        let masked = Masker::new().mask(&text);
        assert_eq!(masked.text(), place.replace('§', &placeholder(name)));
        assert_eq!(Masker::new().mask(masked.text()).count(), 0, "{text}");
    }
}

#[test]
fn a_private_key_is_masked_line_by_line_however_it_is_printed() {
    for line_break in ["\n", "\r\n", "\\n", "\n    ", "\n    12\t", "\nkeys/id.pem:7:", " "] {
        let key = private_key(line_break);
        let lines = vec![placeholder("private-key"); 3].join(line_break);
        let masked = Masker::new().mask(&key);
        assert!(
            masked.text().contains(&format!("KEY-----{line_break}{lines}{line_break}-----END"))
        );
    }
    let cut = &private_key("\n")[..80];
    assert!(Masker::new().mask(cut).text().ends_with(&placeholder("private-key")));
}

#[test]
fn ordinary_text_and_code_are_left_alone() {
    let lines = [
        "let token = parse_token(input)?; password: String,",
        r#"api_key = os.environ["API_KEY"]; secret = config.oauth2_v1_secret"#,
        r#"password = "hunter2"; token: "identifier", "key": "9f86d081884c7d659a2feaa0""#,
        "TOKEN=$GITHUB_TOKEN PASSWORD=${DB_PASSWORD} SECRET=changeme API_KEY=your-api-key-1",
        "--token-file /run/secrets/token1 --password-stdin SECRET=/run/secrets/db1",
        "postgres://user:password@localhost https://u:${PW}@x http://localhost:3000/@me",
        "http://host:8080?mail=a@b.example ssh://git@github.com:22/a/b.git",
        "Authorization: Bearer <token>, Authorization: Bearer $TOKEN, Bearer authentication",
        r#"{"nextPageToken": "Cg8xMj4Lp9Zt2Rb7Nw3Hc"}"#,
        "arn:aws:secretsmanager:eu-west-1:1:secret:Shop1-a1B2c3d4E5 --lock-token 7b3bcec2-0a1b",
        "fn sign(private_key: Ed25519PrivateKey, password: Argon2idV13Hash, secret: X25519Secret)",
        "\"@shop/current-user@npm:2.4.1\" socat -u TCP-LISTEN:9000,reuseaddr",
        "auth=('user', 'pass'); login('alice', 'password123'); auth: ['basic', 'oauth2']",
        "/cb?code=SUMMER2024&appid=0f8fad5b-d9cb-469f-a165-70867728950e MTIzNDU2Nzg5MDEyMzQ1Njc4.txt",
        "docker run --user app:www-data shop; git push -u origin main:release",
        "key: &Ed25519SigningKey, MASK_TOKEN=extra_id_0; python -u app:main2Server3",
        "Authorization: Bearer YOUR_API_KEY",
        "Authorization: Basic dXNlcjpwYXNz Authorization: Bearer eyJhbGciOi... a=1;password=ask();",
        "password:\n  secretKeyRefWithSuffix2024: shop",
        "Authorization: Bearer 123123, API_KEY=test123 JWT_SECRET=test-secret password='Passw0rd!'",
        "Culture=neutral, PublicKeyToken=b03f5f7f11d50a3a sk-ssh-ed25519-cert-v01@openssh.com",
        r#"{"name": "API_KEY", "type": "x"}, {"name": "COMMIT", "value": "x9Kq2mPz41Lw7Rt3Bn"}"#,
        "url: aHR0cHM6Ly9leGFtcGxlLmNvbS9vcmRlcnM= a=1;password=e.value;b=2",
        "docker run -u 1000:1000 -u node:node; git push -u git@github.com:me/app.git",
        "git push -u origin main:main; date -u +%H:%M:%S; sort -u a:b",
        "sk-learn-pipeline-examples-2024 task-0123456789abcdef0123456789 npm_config_registry",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx ASIA_PACIFIC hf_hub_download",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AUL==",
        "if pem.starts_with(\"-----BEGIN PRIVATE KEY-----\") { parse(pem) }",
    ];
    for line in lines {
        assert_eq!(Masker::new().mask(line).text(), line);
    }
}
