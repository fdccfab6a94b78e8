//! The integration tests of `hookgate-mask`, linked as one binary.
#![cfg(test)]

mod files;
mod grades;
mod patterns;
mod runs;
mod streams;

/// Letters and digits that look generated. Tokens are built from them as the tests run, so that
/// no scanner takes this repository for a leak.
fn generated(length: usize) -> String {
    "q7Xk2Mv9Lp4Zt8Rb3Nw6Hc5Jd1Fy0Gs".chars().cycle().take(length).collect()
}

fn placeholder(name: &str) -> String {
    format!("[hookgate-masked:{name}]")
}

fn private_key(line_break: &str) -> String {
    let armour = |edge| format!("-----{edge} RSA PRIVATE KEY-----");
    let lines =
        [armour("BEGIN"), generated(64), format!("A{}", generated(63)), "Zm9vYmFy/w==".into()];
    lines.join(line_break) + line_break + &armour("END")
}
