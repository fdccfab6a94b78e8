//! Claude Code forwards half of a surrogate pair as a bare escape, which strict parsers reject.

use std::sync::LazyLock;

use memchr::memmem::Finder;

static ESCAPE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(br"\u"));
const ESCAPE_LEN: usize = r"\ud800".len();
const HIGH: std::ops::Range<u16> = 0xd800..0xdc00;
const LOW: std::ops::Range<u16> = 0xdc00..0xe000;

/// Overwrites each lone surrogate escape with the escape of U+FFFD, which is as long.
pub(super) fn repair(json: &mut [u8]) {
    let mut from = 0;
    while let Some(found) = ESCAPE.find(&json[from..]) {
        let at = from + found;
        from = at + 2;
        if json[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            continue;
        }
        let Some(unit) = code_unit(json, at) else { continue };
        let low_follows = code_unit(json, at + ESCAPE_LEN).is_some_and(|next| LOW.contains(&next));
        if HIGH.contains(&unit) && low_follows {
            from = at + 2 * ESCAPE_LEN;
        } else if HIGH.contains(&unit) || LOW.contains(&unit) {
            json[at..at + ESCAPE_LEN].copy_from_slice(br"\ufffd");
        }
    }
}

fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
