//! An ordinary day in a web project hardly meets the built-in rules.

use hookgate::Decision;
use serde_json::json;

use super::Checkout;

/// A call a line: a tool and a path or pattern, or a command. What starts with `+` really happens.
const DAY: &str = include_str!("day.txt");
const FILES: [(&str, &str); 8] = [
    (".gitignore", ".env\n.env.local\nnode_modules/\ndist/\ncoverage/\n*.log\n*.orig\n"),
    (
        ".env",
        "PORT=3000\nDATABASE_URL=postgres://shop:vq7Lm2xRt9KpW4zs@localhost/shop\nSTRIPE_KEY=Hh3nB9cVx1Qe6YuJ\n",
    ),
    (".env.example", "PORT=3000\nDATABASE_URL=\nSTRIPE_KEY=\n"),
    (
        "package.json",
        r#"{"scripts": {"dev": "vite", "build": "rm -rf dist && vite build", "test": "vitest run"}}"#,
    ),
    ("README.md", "# Shop\n"),
    ("src/cart.ts", "export const total = 0\n"),
    ("src/server.ts", "listen(process.env.PORT)\n"),
    ("node_modules/vite/index.js", "vite\n"),
];

#[test]
fn a_hundred_ordinary_calls_meet_no_denial_and_three_asks_at_most() {
    let checkout = Checkout::new(&FILES);
    let (policy, mut stopped) = (checkout.policy(""), Vec::new());
    for line in DAY.lines() {
        let call = line.trim_start_matches("+ ");
        let judgement = match call.split_once(' ') {
            Some(("Grep", pattern)) => checkout.judge(
                &policy,
                "Grep",
                &json!({"pattern": pattern, "output_mode": "content"}),
            ),
            Some((tool @ ("Read" | "Edit" | "Write"), path)) => {
                let judgement =
                    checkout.judge(&policy, tool, &json!({"file_path": path, "content": "new"}));
                if call != line {
                    checkout.put(path, format!("// {}\n", checkout.sh("cat src/* | cksum")));
                }
                judgement
            }
            _ => {
                let judgement = checkout.bash(&policy, call);
                if call != line {
                    checkout.sh(call);
                }
                judgement
            }
        };
        stopped.extend(judgement.decision().map(|decision| (call, decision)));
    }
    assert_eq!(DAY.lines().count(), 100);
    let asked = [
        "git checkout -- src/server.ts",
        "npx prisma migrate reset --force",
        "Write ~/notes/shop.md",
    ];
    assert_eq!(stopped, asked.map(|call| (call, Decision::Ask)));
}
