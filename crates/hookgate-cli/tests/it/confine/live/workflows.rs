//! Ordinary work, each in a fresh home, does not notice that it is confined.

use std::env;
use std::path::Path;

use crate::confine::prefix;
use crate::secret_project::text;
use crate::setup::repository;

/// The program that a workflow needs, and its commands, a tool call each.
const WORKFLOWS: [(&str, &[&str]); 26] = [
    ("npm", &["cd pkg && npm init -y && npm pack && cd .. && npm install --offline ./pkg/*.tgz"]),
    ("npm", &["npm init -y && npm pkg set scripts.test=true && npm test && npm cache verify"]),
    ("python3", &["python3 -m venv .venv && .venv/bin/pip uninstall -y pip"]),
    ("pip", &["pip config set global.timeout 5 && pip config set global.retries 1"]),
    ("python3", &["echo a = 1 > m.py && python3 -m compileall -q m.py && python3 -c 'import m'"]),
    ("uv", &["uv init --offline app && cd app && uv run --offline python -V"]),
    (
        "cargo",
        &["cargo new app && cd app && cargo install --offline --debug --path . && cargo clean"],
    ),
    ("go", &["go mod init a && echo 'package main; func main() {}' > a.go && go install ."]),
    ("cc", &["echo 'int main(void) { return 0; }' > a.c && cc a.c && cc a.c && ./a.out"]),
    ("make", &["printf 'a:\\n\\ttouch a\\nclean:\\n\\trm a\\n' > Makefile", "make && make clean"]),
    (
        "git",
        &["git config --global alias.s status && git s", "git config --global --unset alias.s"],
    ),
    ("git", &["git worktree add ../w && cd ../w && git rm -q .gitignore && git commit -m w"]),
    (
        "git",
        &[
            "git worktree add ../w",
            "cd ../w && sed -i d pkg/README.md && git commit -am w",
            "git worktree remove ../w",
        ],
    ),
    (
        "git",
        &[
            "echo 'rm $(mktemp)' > pkg/pre-commit && chmod +x pkg/pre-commit && git add pkg",
            "git -c core.hooksPath=pkg commit -m hook",
        ],
    ),
    (
        "git",
        &["echo a >> pkg/README.md && git stash && git stash pop && git commit -am a && git gc"],
    ),
    (
        "git",
        &[
            "git clone . $TMPDIR/c && git -C $TMPDIR/c switch -c b && git -C $TMPDIR/c push origin b",
        ],
    ),
    (
        "git",
        &["git switch -c b && git commit --allow-empty -m b && git rebase --root --force-rebase"],
    ),
    (
        "git",
        &[
            "git clone --bare . ~/shop.git && git remote add nas ~/shop.git",
            "git commit --allow-empty -m b && git push nas HEAD",
        ],
    ),
    ("gzip", &["echo a > ~/todo", "gzip ~/todo", "git bundle create ~/a.bundle HEAD"]),
    ("tar", &["tar czf $TMPDIR/a.tgz pkg && tar xzf $TMPDIR/a.tgz && gunzip $TMPDIR/a.tgz"]),
    (
        "python3",
        &[
            "python3 -c 'import sqlite3; sqlite3.connect(\"a.db\").executescript(\"create table t(a); vacuum\")'",
        ],
    ),
    ("python3", &["python3 -c 'import multiprocessing as m; m.Pool(1).map(abs, [1])'"]),
    ("sort", &["seq 20000 | sort -S 16K -o sorted && cat > note <<END\n$(cat sorted)\nEND"]),
    (
        "ssh-keygen",
        &["ssh-keygen -q -t ed25519 -N '' -f $TMPDIR/k && ssh-keygen -c -C b -f $TMPDIR/k"],
    ),
    (
        "lsof",
        &[
            "timeout 20 python3 -m http.server --bind 127.0.0.1 0 > server.log 2>&1 & echo $! > pid",
            "for i in $(seq 100); do lsof -a -p $(pgrep -P $(cat pid)) -i && break; sleep 0.1; done; [ $i != 100 ]",
            "kill $(cat pid)",
        ],
    ),
    (
        "chromium",
        &[
            "chromium --headless --no-sandbox --host-resolver-rules='MAP * ~NOTFOUND' --screenshot=a.png about:blank 2> b.log; ! grep 'ission denied' b.log && test -s a.png",
        ],
    ),
];

#[test]
fn real_tools_work_from_a_fresh_home() {
    // The toolchain's own programs need no home, unlike rustup's.
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let path = format!("{}:{}", toolchain.display(), env::var("PATH").unwrap());
    let is_installed = |program| env::split_paths(&path).any(|found| found.join(program).exists());
    let (runnable, missing): (Vec<_>, Vec<_>) =
        WORKFLOWS.into_iter().partition(|(program, _)| is_installed(*program));
    assert!(runnable.len() >= 20, "too few tools are installed: {missing:?}");

    let mut failures = Vec::new();
    for (_, commands) in runnable {
        let site = repository();
        for command in commands {
            let output = prefix(&site, command).env("PATH", &path).output().unwrap();
            let said = [text(&output.stdout), text(&output.stderr)].concat();
            if !output.status.success() || said.contains("hookgate: ") {
                failures.push(format!("$ {command}\n{said}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
