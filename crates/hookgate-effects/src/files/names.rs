//! File names that are not UTF-8, as text that leads back to the same file.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// A stray byte is written as this private character plus its value.
const FIRST_BYTE: u32 = 0xf_ff00 - 0x100;

pub(crate) fn spelled(name: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, str> {
    let name = name.as_ref();
    let stray = |byte: &u8| char::from_u32(FIRST_BYTE + u32::from(*byte));
    name.to_str().map(Cow::from).unwrap_or_else(|| {
        let chunks = name.as_bytes().utf8_chunks();
        chunks
            .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(stray)))
            .collect()
    })
}

/// The path that [`spelled`] made `path` from.
pub(crate) fn on_disk(path: &str) -> Cow<'_, Path> {
    let stray = |c: char| u8::try_from(u32::from(c).checked_sub(FIRST_BYTE)?).ok();
    if path.is_ascii() || !path.contains(|c| stray(c).is_some()) {
        return Path::new(path).into();
    }
    let bytes =
        path.chars().flat_map(|c| stray(c).map_or_else(|| c.to_string().into(), |byte| vec![byte]));
    Cow::Owned(OsString::from_vec(bytes.collect()).into())
}
