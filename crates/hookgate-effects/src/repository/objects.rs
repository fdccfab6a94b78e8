//! Reads stored objects, many in one run of git.

use std::ffi::OsString;
use std::io::{self, BufRead, Read};
use std::path::Path;

use super::{GitError, Repository};

impl Repository {
    /// Calls `visit` with the position in `ids`, the size and the content of each object that
    /// exists. What `visit` does not read of a content is skipped.
    pub fn read_objects(
        &self,
        ids: &[impl AsRef<str>],
        mut visit: impl FnMut(usize, u64, &mut dyn Read) -> io::Result<()>,
    ) -> Result<(), GitError> {
        if ids.is_empty() {
            return Ok(());
        }
        let request: String = ids.iter().flat_map(|id| [id.as_ref(), "\n"]).collect();
        let batch = self.git("cat-file").args(["--batch=%(objectsize)", "--buffer"]);
        batch.input(request.as_bytes()).stream(|output| {
            for position in 0..ids.len() {
                let Some(size) = read_header(output)? else { continue };
                let mut content = output.take(size);
                visit(position, size, &mut content)?;
                io::copy(&mut content, &mut io::sink())?;
                // A line break follows each content.
                output.read_exact(&mut [0])?;
            }
            Ok(())
        })
    }

    /// The content of the file at `path` in the last commit. `None` if the commit lacks it, and
    /// also if git fails, so never take `None` as a reason to let something pass.
    pub fn committed(&self, path: &Path) -> Option<Vec<u8>> {
        let mut object = OsString::from("HEAD:");
        object.push(path.strip_prefix(self.root()).ok()?);
        self.git("cat-file").arg("blob").arg(object).output().ok()
    }
}

/// The size of the next object, or `None` if git says that it is missing.
fn read_header(output: &mut dyn BufRead) -> io::Result<Option<u64>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    if header.ends_with(" missing\n") {
        return Ok(None);
    }
    header.trim_end().parse().map(Some).map_err(io::Error::other)
}
