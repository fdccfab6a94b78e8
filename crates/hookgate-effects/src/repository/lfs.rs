//! Files that Git LFS keeps.
//!
//! For such a file the index has only a short *pointer*, which a filter makes from the content.
//! Hookgate runs git with filters off, so git takes the file for modified whenever it has to look
//! at the content, as it does right after a checkout. The pointer has the content's size and
//! SHA-256, so the comparison can be made here.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::{GitError, Repository, StatusEntry};

/// The longest pointer, by the specification of Git LFS.
const MAX_POINTER_BYTES: u64 = 1024;
/// How much is hashed for one status. Files past this stay listed as modified.
const MAX_HASHED_BYTES: u64 = 1 << 30;

/// What a pointer says of its content.
struct Pointer {
    sha256: String,
    size: u64,
}

impl Repository {
    /// Corrects the `entries` of files that are modified only in that they are not their pointer.
    pub(super) fn clear_unchanged_lfs_files(
        &self,
        entries: &mut Vec<StatusEntry>,
    ) -> Result<(), GitError> {
        if !self.common_dir().join("lfs").is_dir() {
            return Ok(());
        }
        let (mut suspects, mut staged_versions) = (Vec::new(), Vec::new());
        for entry in entries.iter_mut().filter(|entry| entry.worktree == b'M') {
            let name = entry.path.strip_prefix(self.root()).ok().and_then(Path::to_str);
            if let Some(name) = name.filter(|name| !name.contains('\n')) {
                staged_versions.push(format!(":0:{name}"));
                suspects.push(entry);
            }
        }
        let mut pointers = Vec::new();
        self.read_objects(&staged_versions, |position, size, content| {
            if size <= MAX_POINTER_BYTES {
                let mut bytes = Vec::new();
                content.read_to_end(&mut bytes)?;
                if let Some(pointer) = Pointer::parse(&bytes) {
                    pointers.push((position, pointer));
                }
            }
            Ok(())
        })?;
        let mut bytes_left = MAX_HASHED_BYTES;
        for (position, pointer) in pointers {
            let Some(rest) = bytes_left.checked_sub(pointer.size) else { continue };
            bytes_left = rest;
            // A file that cannot be read stays listed.
            if pointer.describes(&suspects[position].path).unwrap_or(false) {
                suspects[position].worktree = b' ';
            }
        }
        entries.retain(|entry| (entry.index, entry.worktree) != (b' ', b' '));
        Ok(())
    }
}

impl Pointer {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?.strip_prefix("version https://git-lfs.")?;
        let field = |name: &str| text.lines().find_map(|line| line.strip_prefix(name));
        Some(Self { sha256: field("oid sha256:")?.to_owned(), size: field("size ")?.parse().ok()? })
    }

    fn describes(&self, path: &Path) -> io::Result<bool> {
        let metadata = path.symlink_metadata()?;
        if !metadata.is_file() || metadata.len() != self.size {
            return Ok(false);
        }
        let (mut file, mut hasher, mut buffer) =
            (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(const_hex::encode(hasher.finalize()) == self.sha256),
                length => hasher.update(&buffer[..length]),
            }
        }
    }
}
