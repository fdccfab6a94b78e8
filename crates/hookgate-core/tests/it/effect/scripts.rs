//! A script on disk is judged as if it were typed, until it is committed.

use super::Checkout;

const OUTSIDE: &str = "delete-outside-project";
const SCRIPTS: [(&str, &str); 6] = [
    ("a.sh", "#!/bin/sh\r\nrm -rf ~/old\r\n"),
    ("outer.sh", "bash ./a.sh\n"),
    ("arg.sh", "rm -rf \"$1\"\n"),
    (
        "tools/a.py",
        "#!/usr/bin/env python3\nimport shutil, pathlib\nshutil.rmtree(pathlib.Path(__file__).parent / '../../old')\n",
    ),
    (
        "tools/a.js",
        "require('fs').rmSync(require('path').join(__dirname, '../../old'), {recursive: true})\n",
    ),
    (
        "package.json",
        r#"{"scripts": {"clean": "rm -rf ~/old", "pretest": "rimraf ~/old", "test": "jest", "lint": "eslint ."}}"#,
    ),
];
const RUNS: [&str; 16] = [
    "sh a.sh",
    "./a.sh",
    "source a.sh",
    "bash < a.sh",
    "cat a.sh | sh",
    "sh outer.sh",
    "sh arg.sh ~/old",
    "python3 tools/a.py",
    "cd tools && ./a.py",
    "cd tools && uv run a.py",
    "python3 -m tools.a",
    "node tools/a.js",
    "npm run clean",
    "npm test",
    "cd tools && yarn clean",
    "pnpm run -s clean",
];

#[test]
fn an_uncommitted_script_is_judged_and_a_committed_one_is_ordinary_work() {
    let checkout = Checkout::new(&[]);
    SCRIPTS.iter().for_each(|(name, text)| checkout.put(name, text));
    let policy = checkout.policy("");
    checkout.assert_hits(
        &policy,
        OUTSIDE,
        &RUNS,
        &["sh -n a.sh", "cat a.sh", "sh arg.sh build", "npm run lint"],
    );
    checkout.sh("git add -A");
    checkout.assert_hits(&policy, OUTSIDE, &RUNS, &[]);
    checkout.sh("git commit -qm Scripts; sed -i.orig s/eslint/biome/ package.json");
    checkout.assert_hits(&policy, OUTSIDE, &[], &RUNS);
    checkout.sh("echo true >> a.sh");
    checkout.assert_hits(&policy, OUTSIDE, &["sh a.sh"], &[]);
}

#[test]
fn only_what_is_certain_counts_and_a_script_may_read_secrets() {
    let checkout = Checkout::new(&[(".gitignore", ".env\n"), (".env", "KEY=vq7Lm2xRt9KpW4zs\n")]);
    checkout.put("a.sh", "cat .env; rm -rf \"$DIR\"/*; eval \"$X\"; f() { f; }; f; if");
    checkout.put("a.py", "import shutil\nshutil.rmtree(input())\nprint(open('.env').read())");
    let policy = checkout.policy("");
    assert_eq!(checkout.bash(&policy, "sh a.sh; python3 a.py").decision(), None);
    checkout.assert_hits(&policy, OUTSIDE, &["sh a.sh; rm -rf ~/old"], &[]);
}

#[test]
fn a_new_script_wipes_only_what_it_does_at_once() {
    let checkout = Checkout::new(&[]);
    let clear = "def clear():\n    db.execute('DELETE FROM carts')\n";
    checkout.put("server.py", format!("@app.post('/clear')\n{clear}app.run()\n"));
    checkout.put("wipe.py", format!("{clear}clear()\n"));
    let call = "await prisma.cart.deleteMany()";
    checkout.put("server.js", format!("app.delete('/carts', async () => {{ {call} }})\n"));
    checkout.put("wipe.js", format!("async function main() {{ {call} }}\nmain()\n"));
    let (wiping, serving) =
        (["python wipe.py", "node wipe.js"], ["python server.py", "node server.js"]);
    checkout.assert_hits(&checkout.policy(""), "database-drop", &wiping, &serving);
}
