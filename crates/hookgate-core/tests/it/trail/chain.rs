//! What the chain shows of an edit, and what it puts up with.

use std::fs;

use hookgate_core::trail::{Error, Fault, Head};
use sha2::{Digest, Sha256};

use super::fixture::GateFixture;

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `line` with a checksum that fits it, by the format's specification.
fn resealed(line: &str) -> String {
    let (body, _) = line.rsplit_once(r#","sum":""#).unwrap();
    format!(r#"{body},"sum":"{}"}}"#, &sha256(body)[..16])
}

fn head(desk: &GateFixture) -> Head {
    desk.verify(&[]).sessions[0].head.unwrap()
}

#[test]
fn each_line_has_its_version_its_number_and_the_hash_of_the_line_before() {
    let (desk, mut previous) = (GateFixture::with_reads(2), None);
    for (seq, line) in (1..).zip(desk.text().lines()) {
        let record: serde_json::Value = serde_json::from_str(line).unwrap();
        assert_eq!((&record["v"], &record["seq"]), (&1.into(), &seq.into()));
        assert_eq!(record["prev"].as_str(), previous.as_deref());
        assert_eq!(resealed(line), line);
        previous = Some(sha256(line));
    }
    assert_eq!(previous, Some(head(&desk).to_string()));
}

#[test]
fn the_first_edited_removed_or_reordered_record_is_named_wherever_it_is() {
    type Change = fn(&mut Vec<String>, usize);
    let changes: [(Change, Fault, u64); 6] = [
        (|lines, at| lines[at] = lines[at].replace("one", "two"), Fault::Edited, 1),
        (|lines, at| lines[at] = resealed(&lines[at].replace("one", "two")), Fault::Edited, 1),
        (|lines, at| lines.insert(at, "a note".into()), Fault::Edited, 1),
        (|lines, at| drop(lines.remove(at)), Fault::Removed, 1),
        (|lines, at| lines.swap(at, at + 1), Fault::Reordered, 1),
        (|lines, at| lines.insert(at, lines[at].clone()), Fault::Reordered, 2),
    ];
    let desk = GateFixture::with_reads(2);
    let clean = desk.text();
    for (change, fault, after) in changes {
        for at in 0..clean.lines().count() - 1 {
            fs::write(desk.file(), &clean).unwrap();
            desk.edit(|lines| change(lines, at));
            let faults = desk.reader().all_projects().verify(&[]).unwrap().findings;
            let found: Vec<_> = faults.iter().map(|it| (it.fault, it.seq)).collect();
            assert_eq!(found, [(fault, Some(at as u64 + after))], "at {at}");
        }
    }
}

#[test]
fn a_change_to_any_one_byte_is_found() {
    let desk = GateFixture::with_reads(1);
    let clean = desk.text().into_bytes();
    for at in (0..clean.len() - 1).step_by(3) {
        let mut changed = clean.clone();
        changed[at] ^= 1;
        fs::write(desk.file(), changed).unwrap();
        assert!(!desk.verify(&[]).passed(), "byte {at}");
    }
}

#[test]
fn a_cut_tail_and_a_whole_rewrite_show_only_against_a_kept_head() {
    let desk = GateFixture::with_reads(2);
    let kept = head(&desk);
    let changes: [&dyn Fn(); 2] = [&|| desk.edit(|lines| lines.truncate(4)), &|| {
        fs::remove_file(desk.file()).unwrap();
        desk.read("other");
    }];
    for change in changes {
        change();
        let report = desk.verify(&[]);
        assert!(report.passed() && report.unchecked[0].contains("cut off"), "{report:?}");
        assert_eq!(desk.verify(&[kept]).findings[0].fault, Fault::HeadNotFound);
    }
}

#[test]
fn an_earlier_head_vouches_for_the_records_up_to_it() {
    let desk = GateFixture::with_reads(1);
    let kept = head(&desk).to_string().to_uppercase() + "\r\n";
    desk.read("later");
    let report = desk.verify(&[kept.parse().unwrap()]);
    assert!(report.passed());
    assert_eq!((report.sessions[0].anchored, report.sessions[0].records), (4, 7));
    assert!(report.unchecked[0].contains("cut off"));
}

#[test]
fn a_write_that_stopped_at_any_byte_loses_no_earlier_record_and_appends_go_on() {
    let desk = GateFixture::with_reads(2);
    let clean = desk.text();
    let answered: usize = clean.split_inclusive('\n').take(4).map(str::len).sum();
    for end in (1..clean.len()).step_by(11).chain([answered - 1, clean.len() - 1]) {
        fs::write(desk.file(), &clean.as_bytes()[..end]).unwrap();
        assert_eq!(desk.faults(), [], "cut at {end}");
        assert_eq!(desk.read("next").decision(), None);
        assert_eq!(desk.faults(), [], "cut at {end}");
        let calls = desk.calls();
        assert_eq!(calls.last().unwrap().tool_use_id, "next");
        assert!(end < answered - 1 || calls[0].hooks[0].elapsed_us.is_some(), "cut at {end}");
    }
}

#[test]
fn what_is_taken_away_of_a_torn_line_is_noted() {
    let desk = GateFixture::with_reads(1);
    fs::write(desk.file(), desk.text() + r#"{"v":1,"se"#).unwrap();
    assert_eq!(desk.verify(&[]).sessions[0].torn_bytes, 10);
    desk.read("next");
    assert!(desk.text().contains(r#""torn":{"bytes":10,"#));
}

#[test]
fn line_endings_a_byte_order_mark_and_blank_lines_change_nothing() {
    let desk = GateFixture::with_reads(2);
    let (clean, calls, kept) = (desk.text(), desk.calls(), head(&desk));
    let saved = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        format!("\n{}\n", clean.replace('\n', " \n\n")),
        clean.trim_end().to_owned(),
    ];
    for text in saved {
        fs::write(desk.file(), text).unwrap();
        assert_eq!((desk.calls(), head(&desk)), (calls.clone(), kept));
        desk.read("next");
        assert!(desk.verify(&[kept]).passed());
    }
}

#[test]
fn a_damaged_line_of_any_length_hides_no_other_call_and_stops_no_append() {
    for junk in ["{".to_owned(), "[".repeat(100_000), "x".repeat(2_000_000)] {
        let desk = GateFixture::with_reads(1);
        desk.edit(|lines| lines.push(junk));
        assert_eq!(desk.read("next").decision(), None);
        assert_eq!(desk.faults(), [(Fault::Edited, Some(5))]);
        assert_eq!(desk.calls().len(), 2);
    }
}

#[test]
fn a_later_format_is_refused_by_name() {
    let desk = GateFixture::with_reads(1);
    desk.edit(|lines| lines[1] = resealed(&lines[1].replace(r#""v":1"#, r#""v":2"#)));
    let error = desk.reader().calls().unwrap_err();
    assert!(matches!(error, Error::Version { version: 2, .. }), "{error}");
}

#[test]
fn a_field_that_this_release_does_not_know_is_passed_over() {
    let desk = GateFixture::with_reads(1);
    let calls = desk.calls();
    desk.edit(|lines| {
        lines[3] = resealed(&lines[3].replace(r#""hook":{"#, r#""x":1,"hook":{"y":[],"#))
    });
    assert_eq!((desk.calls(), desk.faults()), (calls, vec![]));
}
