//! Parts and encodings of a known value, and the ordinary text that shares some of it.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use hookgate_mask::Masker;

use super::{generated, placeholder};

fn knowing(value: &str) -> Masker {
    let mut masker = Masker::new();
    masker.add("KEY", value);
    masker
}

#[track_caller]
fn assert_masks(value: &str, place: &str, shown: &str) {
    let text = place.replace('§', shown);
    assert_eq!(knowing(value).mask(&text).text(), place.replace('§', &placeholder("KEY")));
}

#[test]
fn any_eight_characters_of_a_generated_value_are_masked() {
    for value in [&generated(30), "9f86d081884c7d659a2feaa0c55ad015", "xkqzvtrwplmnbhgfdscx"] {
        for start in 0..=value.len() - 8 {
            assert_masks(value, "got '§...' instead", &value[start..start + 8]);
        }
        assert_eq!(knowing(value).mask(&value[..7]).count(), 0);
    }
}

#[test]
fn a_part_is_found_wherever_it_stands_in_a_long_text() {
    let (value, filler) = ("9f86d081884c7d659a2feaa0c55ad015", "so: it\n".repeat(100));
    for part in [value[3..11].to_owned(), const_hex::encode(&value[3..11])] {
        for length in 0..filler.len() {
            assert_masks(value, &format!("{}<§>{filler}", &filler[..length]), &part);
        }
    }
}

#[test]
fn a_password_of_words_is_masked_where_it_was_cut() {
    for part in ["plum-wal", "rus-7731", "plum-walrus", "um-walrus-77"] {
        assert_masks("plum-walrus-7731", "expected §…", part);
    }
}

#[test]
fn ordinary_text_that_a_value_shares_is_left_alone() {
    let cases = [
        ("my-production-secret-2024", "pre-production production-server production-secret"),
        ("dev-secret-key-do-not-use-anywhere", "secret-key do-not-use"),
        ("Summer2024Holiday!", "Summer 2024, a Holiday!"),
        ("mysuperdeveloperpassphrase", "developer passphrase"),
        ("sk_live_q7Xk2Mv9Lp4Zt8Rb", "keys begin with sk_live_ there"),
        ("x0123456789abcdefQ7", "0123456789abcdef 303132333435363738"),
        ("9f86d081884c7d659a2f", "commit 77ab9f86d081e4c2"),
        ("backup-20240115-Zq", "on 20240115 at"),
        ("notebook", "a note book"),
    ];
    for (value, text) in cases {
        assert_eq!(knowing(value).mask(text).text(), text);
    }
}

#[test]
fn a_value_is_masked_whatever_stands_between_its_characters() {
    for value in [&generated(24), "plum-walrus-7731"] {
        let (start, end) = value.split_at(6);
        for noise in ["\x1b[01;31m\x1b[K", "\0", "\\"] {
            assert_masks(value, "<§>", &format!("{start}{noise}{end}"));
        }
        let wrapped = knowing(value).mask(&format!("{start}\r\n    {end}\n")).text().to_owned();
        assert_eq!(wrapped, format!("{0}\r\n    {0}\n", placeholder("KEY")));
    }
}

#[test]
fn base64_is_masked_in_each_alignment_and_alphabet() {
    let value = "plum?walrus>7731~~";
    for before in ["", "a", "ab"] {
        let text = format!("{before}{value}\n");
        for encoded in [BASE64_STANDARD.encode(&text), BASE64_URL_SAFE_NO_PAD.encode(&text)] {
            let left = knowing(value).mask(&encoded).text().replace(&placeholder("KEY"), "");
            assert!(left.len() <= 8, "{encoded}: {left}");
        }
    }
}

#[test]
fn a_hex_dump_loses_the_value_in_both_columns() {
    let value = "plum-walrus-77";
    assert_masks(value, "0a§0a", &const_hex::encode_upper(value));
    let dump = "00000000: 5041 5353 574f 5244 3d70 6c75 6d2d 7761  PASSWORD=plum-wa\n\
        00000010: 6c72 7573 2d37 370a                      lrus-77.\n";
    let expected =
        format!("00000000: 5041 5353 574f 5244 3d{0}\n00000010: {0}\n", placeholder("KEY"));
    assert_eq!(knowing(value).mask(dump).text(), expected);
}

#[test]
fn a_value_is_masked_in_other_character_sets() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let cases = [
        ("tulip7", wide("tulip7")),
        ("пароль-77", wide("пароль-77")),
        ("grün-77", b"gr\xfcn-77".into()),
    ];
    for (value, bytes) in cases {
        let (mut stream, mut out) = (knowing(value).stream(), Vec::new());
        stream.push(&bytes, &mut out);
        stream.finish(&mut out);
        assert_eq!(String::from_utf8(out).unwrap().trim_end_matches('\0'), placeholder("KEY"));
    }
}
