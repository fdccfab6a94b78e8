//! The masker, and what the gate does with it.

mod committed;
mod conversations;
mod events;
mod file_times;
mod files;
mod pasted;
mod project;

/// Letters and digits that look generated. Tokens are built from them as the tests run, so that
/// no scanner takes this repository for a leak.
fn generated(length: usize) -> String {
    "q7Xk2Mv9Lp4Zt8Rb3Nw6Hc5Jd1Fy0Gs".chars().cycle().take(length).collect()
}

fn placeholder(name: &str) -> String {
    format!("[hookgate-masked:{name}]")
}
