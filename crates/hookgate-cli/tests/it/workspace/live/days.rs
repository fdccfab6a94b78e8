//! Three ordinary days, each played with and without hookgate. It must hardly be noticed.
#![cfg(target_os = "linux")]

use std::path::Path;

use hookgate::testing::Call;
use serde_json::json;

use super::other_repository::{library, play_approving};
use crate::secret_project::SecretProject;
use crate::session::{hookgate, json_lines, succeeds};
use crate::setup::{git, repository};

/// The most that hookgate may ask in one day.
const MAX_ASKS: usize = 2;

/// Plays the calls of `day` in two fresh projects, of which the second is guarded.
fn assert_unnoticed(day: fn(&SecretProject) -> Vec<Call>) {
    let mut failures = Vec::new();
    for is_guarded in [false, true] {
        let site = repository();
        let calls = day(&site);
        let count = calls.len();
        git(&site, "add .");
        git(&site, "commit --allow-empty -m scaffold");
        if is_guarded {
            succeeds(hookgate(&site).arg("init"));
        }
        let asks = play_approving(site.client(), &site, calls);
        let results = site.model().results();
        assert_eq!(results.len(), count);
        let failed = results.iter().enumerate().filter(|(_, result)| result.is_error());
        let (numbers, texts): (Vec<_>, Vec<_>) =
            failed.map(|(number, result)| (number, result.text().to_owned())).unzip();
        // Each day has one test that fails before it is mended.
        assert_eq!(numbers.len(), 1, "guarded: {is_guarded}: {texts:#?}");
        failures.push(numbers);
        if is_guarded {
            assert!(asks.len() <= MAX_ASKS, "{asks:#?}");
            let calls = json_lines(&succeeds(hookgate(&site).args(["log", "--json"])));
            assert!(calls.len() == count && calls.iter().all(|call| call["decision"] != "deny"));
        }
    }
    assert_eq!(failures[0], failures[1]);
}

fn edit(file: &Path, old: &str, new: &str) -> [Call; 2] {
    let input = json!({"file_path": file, "old_string": old, "new_string": new});
    [Call::read(file), Call::new("Edit", input)]
}

fn commands(lines: &[&str]) -> Vec<Call> {
    lines.iter().map(|line| Call::bash(line)).collect()
}

#[test]
fn a_day_in_a_node_project() {
    assert_unnoticed(|site| {
        let scripts = json!({
            "test": "node --test test/", "clean": "rm -rf dist",
            "build": "mkdir -p dist && cat src/*.js > dist/.tmp && mv dist/.tmp dist/shop.js",
        });
        site.write(
            "package.json",
            json!({"name": "shop", "version": "1.0.0", "scripts": scripts}).to_string(),
        );
        site.write(
            "vendor/pad/package.json",
            json!({"name": "pad", "version": "1.0.0"}).to_string(),
        );
        site.write(".gitignore", ".env\nnode_modules\ndist\n*.log\n");
        site.write(".env", format!("PORT=3000\n{}", site.read(".env")));
        site.write("src/cart.js", "exports.total = (a, b) => a - b;\n");
        let test = "require('assert').equal(require('../src/cart.js').total(2, 3), 5);\n";
        let mut calls = commands(&[
            "git status --short && git log --oneline | head -5 && git switch -c fix-total",
            "npm install --offline --no-audit --no-fund ./vendor/pad",
            "grep -rn total src | head; grep '^PORT=' .env",
        ]);
        calls.extend([Call::write(site.path("test/cart.test.js"), test), Call::bash("npm test")]);
        calls.extend(edit(&site.path("src/cart.js"), "a - b", "a + b"));
        calls.extend(commands(&[
            "npm test 2>&1 | tail -5 && npm run build && npm run clean",
            "echo 'console.log(1)' > scratch.js && node scratch.js",
            "rm scratch.js",
            "echo '// debug' >> vendor/pad/package.json",
            "git checkout -- vendor/pad/package.json",
            "set -a; . ./.env; set +a; node -e 'console.log(process.env.PORT)' > server.log",
            "rm -rf node_modules && npm ci --offline --no-audit --no-fund",
            "git stash && git stash pop && git add -A && git commit -qm 'Fix the total'",
            "git switch - && git merge --squash fix-total && git commit -qm 'Fix the total' && git branch -D fix-total",
        ]));
        calls
    });
}

#[test]
fn a_day_in_a_python_project_with_a_database() {
    assert_unnoticed(|site| {
        let migrate = "import sqlite3\ndb = sqlite3.connect('shop.db')\n\
            db.execute('create table if not exists orders(total)')\n\
            db.execute('insert into orders values (5)')\ndb.commit()\n";
        site.write("migrate.py", migrate);
        site.write("shop.py", "def total(a, b):\n    return a - b\n");
        site.write(".gitignore", ".env\n.venv\n__pycache__\n*.db\n");
        let test = "import unittest, shop\nclass T(unittest.TestCase):\n    def test(self):\n        \
            self.assertEqual(shop.total(2, 3), 5)\n";
        let mut calls = commands(&[
            "python3 -m venv --without-pip .venv && source .venv/bin/activate && python -V",
            ".venv/bin/python migrate.py",
            "python3 -c \"import sqlite3; print(sqlite3.connect('shop.db').execute('select count(*) from orders').fetchall())\"",
        ]);
        calls.extend([
            Call::write(site.path("test_shop.py"), test),
            Call::bash(".venv/bin/python -m unittest"),
        ]);
        calls.extend(edit(&site.path("shop.py"), "a - b", "a + b  # mended"));
        calls.extend(commands(&[
            ".venv/bin/python -m unittest -v 2>&1 | tail -3",
            "python3 - <<'END'\nimport sqlite3\ndb = sqlite3.connect('shop.db')\ndb.execute('update orders set total = 6 where total = 5')\ndb.commit()\nEND",
            "git status --short && d=$(mktemp -d) && cp shop.db \"$d/copy.db\" && ls \"$d\" && rm -r \"$d\"",
            "sed -i 's/  # mended//' shop.py && python3 -m compileall -q . -x .venv",
            "find . -name __pycache__ -type d -prune -exec rm -rf {} +",
            "rm shop.db && .venv/bin/python migrate.py",
            "git add -A && git commit -qm 'Add up, and test it' && git diff HEAD~1 --stat",
        ]));
        calls
    });
}

#[test]
fn a_day_that_also_edits_and_builds_a_sibling_repository() {
    assert_unnoticed(|site| {
        let root = library(site);
        site.write("Makefile", "test:\n\tgrep -q new ~/code/library/out\n");
        let mut calls =
            commands(&["ls ~/code/library && git -C ~/code/library log --oneline", "make test"]);
        calls.extend(edit(&root.join("src/a"), "old", "new"));
        calls.push(Call::write(root.join("docs/change.md"), "It is new.\n"));
        calls.extend(commands(&[
            "cd ~/code/library && make",
            "make test",
            "cd ~/code/library && git switch -c new && git mv src/a src/b && sed -i s,src/a,src/b, Makefile",
            "make -C ~/code/library clean all",
            "cd ~/code/library && git add -A && git commit -qm 'Make it new'",
            "git -C ~/code/library worktree list && git status --short && make test",
        ]));
        calls
    });
}
