//! Sets of rules that come with hookgate, and are off until a policy includes them.

/// How the name of each set starts.
pub(super) const PREFIX: &str = "hookgate:";

/// One set of rules.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReadyMade {
    /// What to write in `include`.
    pub name: &'static str,
    pub(super) text: &'static str,
}

/// Every ready-made set.
pub const READY_MADE: &[ReadyMade] = &[
    ReadyMade { name: "hookgate:protect-main", text: include_str!("protect-main.toml") },
    ReadyMade { name: "hookgate:allow-read-only", text: include_str!("allow-read-only.toml") },
];

impl ReadyMade {
    /// What it does, which is the comment on its first line.
    pub fn purpose(&self) -> &'static str {
        self.text.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    /// The text of the set `name`, or a message that lists the names that there are.
    pub(super) fn text_of(name: &str) -> Result<&'static str, String> {
        match READY_MADE.iter().find(|set| set.name.eq_ignore_ascii_case(name)) {
            Some(set) => Ok(set.text),
            None => {
                let names = Vec::from_iter(READY_MADE.iter().map(|set| format!("`{}`", set.name)));
                Err(format!("the ready-made rules are {}", names.join(" and ")))
            }
        }
    }
}
