//! Input that arrives in pieces, overlaps, or is masked twice.

use hookgate_mask::Masker;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{generated, placeholder, private_key};

const VALUES: [(&str, &str); 5] = [
    ("SHORT", "swordfish"),
    ("LONG", "swordfish-and-chips"),
    ("NEXT", "chips&peas"),
    ("OWN", "masked"),
    ("CUT", "Vb4nR8sW1yQe6TzK"),
];

fn masker() -> Masker {
    let mut masker = Masker::new();
    VALUES.iter().for_each(|(name, value)| masker.add(name, value));
    masker
}

fn text(separator: &'static str) -> impl Strategy<Value = String> {
    let words = "sword fish -and- chips &peas é \n \\n \" : = @ / ghp_ sk- eyJ . https:// me: \
        PASSWORD= token Authorization: Bearer -u [hookgate-masked: SHORT] \
        Vb4n R8sW 1yQe6TzK \x1b[ 1m \0 0000020 5662346e 52387357 VmI0blI4 c1cxeVFl pass > , $ ( & \
        name: value │ | >- token: a=b; Password= string ; is :AA 123456789 cG9zdGdyZXM6Ly9hOmhlcnJpbmdAZGI= base64: Key _KEY Cookie: sid=";
    let mut pieces: Vec<String> = words.split(' ').map(Into::into).collect();
    pieces.extend(VALUES.map(|(_, value)| value.into()));
    pieces.extend([" ".into(), generated(24), private_key("\n"), placeholder("OWN")]);
    prop::collection::vec(prop::sample::select(pieces), 0..24).prop_map(|it| it.join(separator))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_split_gives_what_the_whole_gives(text in text(""), size in 1..40_usize) {
        let (mut stream, mut out) = (masker().stream(), Vec::new());
        text.as_bytes().chunks(size).for_each(|piece| stream.push(piece, &mut out));
        stream.finish(&mut out);
        prop_assert_eq!(String::from_utf8(out).unwrap(), masker().mask(&text).text().to_owned());
    }

    #[test]
    fn no_value_survives_even_with_a_pause_after_each_byte(text in text("")) {
        let (mut stream, mut out) = (masker().stream(), Vec::new());
        for byte in text.bytes() {
            stream.push(&[byte], &mut out);
            stream.pause(&mut out);
        }
        stream.finish(&mut out);
        let out = String::from_utf8(out).unwrap();
        prop_assert!(!out.contains("swordfish") && !out.contains("chips&peas"), "{}", out);
    }

    #[test]
    fn masking_twice_changes_nothing(text in text(" ")) {
        let once = masker().mask(&text);
        let twice = masker().mask(once.text());
        prop_assert_eq!((twice.text(), twice.count()), (once.text(), 0));
    }
}

#[test]
fn overlapping_secrets_share_a_placeholder_and_neighbours_do_not() {
    assert_eq!(masker().mask("swordfish-and-chips&peas").text(), placeholder("LONG"));
    assert_eq!(masker().mask("swordfishswordfish").text(), placeholder("SHORT").repeat(2));
}

#[test]
fn a_secret_dressed_as_a_placeholder_is_still_masked() {
    assert!(!masker().mask(&placeholder("swordfish")).text().contains("swordfish"));
}

#[test]
fn lines_and_prompts_are_not_held_back() {
    for text in ["one line\n", "Password: ", "50%\r", "token=\n", "3 files"] {
        let (mut stream, mut out) = (masker().stream(), Vec::new());
        stream.push(text.as_bytes(), &mut out);
        stream.pause(&mut out);
        assert_eq!(out, text.as_bytes());
    }
}

#[test]
fn little_is_held_back_of_an_endless_token() {
    for start in ["ghp_", "token=", "https://me:", &private_key("\n")[..40]] {
        let (mut stream, mut out) = (masker().stream(), Vec::new());
        stream.push(start.as_bytes(), &mut out);
        (0..64).for_each(|_| stream.push(generated(4096).as_bytes(), &mut out));
        assert!(out.len() > 56 * 4096, "{start}");
    }
}

#[test]
fn a_value_longer_than_a_stream_holds_is_masked_in_pieces() {
    let value: String = (0..20_000).map(|number| format!("é{number}")).collect();
    let mut masker = Masker::new();
    masker.add("BIG", &value);
    assert_eq!(masker.mask(&value).text().replace(&placeholder("BIG"), ""), "");
}

#[test]
fn a_value_of_two_accented_letters_is_masked_alike_however_the_input_is_cut() {
    let mut masker = Masker::new();
    masker.add("PIN", "ÿÿ");
    let input = [b"\xff\xff\xff~ ", "ÿÿ".as_bytes()].concat();
    for size in [1, input.len()] {
        let (mut stream, mut out) = (masker.stream(), Vec::new());
        input.chunks(size).for_each(|piece| stream.push(piece, &mut out));
        stream.finish(&mut out);
        assert_eq!(out, [b"\xff\xff\xff~ ", placeholder("PIN").as_bytes()].concat());
    }
}

#[test]
fn a_part_that_begins_like_the_offset_of_a_dump_is_held_back() {
    let mut masker = Masker::new();
    masker.add("KEY", "x7Kp0c3fa9Qz9LwB4nRt6VcY");
    let text = b"got\n0c3fa9Qz9LwB4n...\n";
    for cut in 0..text.len() {
        let (mut stream, mut out) = (masker.stream(), Vec::new());
        stream.push(&text[..cut], &mut out);
        stream.push(&text[cut..], &mut out);
        stream.finish(&mut out);
        assert_eq!(String::from_utf8(out).unwrap(), "got\n[hookgate-masked:KEY]...\n", "{cut}");
    }
}
