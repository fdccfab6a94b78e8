//! What is masked and why, for people to check. It never holds a value.

use std::collections::BTreeMap;
use std::path::Path;

use hookgate_mask::{ENVIRONMENT, Grade, Value};

use super::{ScanDepth, Secrets, SecretsError};

/// A name whose value is masked.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct MaskedName {
    /// The name, as its placeholder has it.
    pub name: String,
    /// Its file, from the project's root or from `~` if it is beneath those, or `environment`.
    pub file: String,
    /// Weak or secret.
    pub grade: Grade,
    /// Why it has that grade.
    pub why: String,
}

impl Secrets {
    /// Each name that is masked, by file. A name with several values has the highest of their grades.
    ///
    /// # Errors
    ///
    /// As for [`masker`](Self::masker).
    #[doc(hidden)]
    pub fn masked_names(&mut self) -> Result<Vec<MaskedName>, SecretsError> {
        self.refresh(ScanDepth::Thorough)?;
        let in_files =
            self.sources.iter().map(|(file, it)| (self.origin(file.as_ref()), &it.values));
        let mut names = BTreeMap::<(String, String), (Grade, String)>::new();
        for (file, values) in in_files.chain([(ENVIRONMENT.to_owned(), &self.variables)]) {
            for value in values.iter().filter(|value| value.grade() > Grade::Setting) {
                let entry = names.entry((file.clone(), self.safe_name(value)));
                let listed = entry.or_insert((Grade::Setting, String::new()));
                if value.grade() > listed.0 {
                    *listed = (value.grade(), value.reason().to_string());
                }
            }
        }
        for (file, name) in &self.former_names {
            let why = "a value that the file once had".to_owned();
            names.entry((file.clone(), name.clone())).or_insert((Grade::Secret, why));
        }
        let row = |((file, name), (grade, why))| MaskedName {
            name,
            file: self.shown_path(file),
            grade,
            why,
        };
        Ok(names.into_iter().map(row).collect())
    }

    fn shown_path(&self, file: String) -> String {
        match Path::new(&file).strip_prefix(self.places.home()) {
            Ok(in_home) => format!("~/{}", in_home.display()),
            Err(_) => file,
        }
    }

    /// In a malformed line, what was taken for the name may be a secret itself.
    fn safe_name(&self, value: &Value) -> String {
        self.masker.mask(&value.shown_name()).text().to_owned()
    }
}
