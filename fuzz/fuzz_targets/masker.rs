//! Any secret file, any output, cut anywhere: no panic, no value left, and one result.
#![no_main]

use std::sync::LazyLock;

use hookgate::secret::Masker;
use tempfile::NamedTempFile;

/// No placeholder can spell it, since names hold no space.
const VALUE: &str = "open sesame";

static FILE: LazyLock<NamedTempFile> =
    LazyLock::new(|| NamedTempFile::new().expect("the temp directory is writable"));

fn streamed(masker: &Masker, bytes: &[u8], size: usize, pauses: bool) -> Vec<u8> {
    let (mut stream, mut out) = (masker.stream(), Vec::new());
    for piece in bytes.chunks(size) {
        stream.push(piece, &mut out);
        if pauses {
            stream.pause(&mut out);
        }
    }
    stream.finish(&mut out);
    out
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [size, place, data @ ..] = data else { return };
    let size = usize::from(*size).max(1);

    // The first half is a secret file. The output shows all of it, and more.
    std::fs::write(FILE.path(), &data[..data.len() / 2]).expect("the temp file is writable");
    let mut masker = Masker::new();
    masker.add("KNOWN", VALUE);
    masker.add_file(FILE.path()).expect("a small file is read");
    let (before, after) = data.split_at(data.len() * usize::from(*place) / 255);
    let output = [before, VALUE.as_bytes(), after].concat();

    let whole = streamed(&masker, &output, output.len(), false);
    assert_eq!(streamed(&masker, &output, size, false), whole, "the cuts changed the result");
    if let Ok(text) = str::from_utf8(&output) {
        // A secret may end inside a character, whose other bytes only a stream can keep.
        let whole = String::from_utf8_lossy(&whole);
        assert_eq!(masker.mask(text).text(), whole, "text and stream disagree");
    }
    for masked in [whole, streamed(&masker, &output, size, true)] {
        assert!(!String::from_utf8_lossy(&masked).contains(VALUE), "a value got through");
    }
});
