//! The `--settings` of a run: the user's own, with the shell filter added.

use std::ffi::OsString;
use std::io::Write;
use std::{fs, mem};

use anyhow::Context;
use hookgate::Object;
use hookgate::client::Builder;
use tempfile::NamedTempFile;

use crate::setup::prefix;

const FLAG: &str = "--settings";

pub(super) struct Settings {
    fields: Object,
    /// Settings from a file may hold secrets, so they stay off the command line.
    file: Option<NamedTempFile>,
}

impl Settings {
    /// Takes `--settings` out of `args`. Claude Code reads only the last, and that has to be ours.
    pub(super) fn take_from(args: &mut Vec<OsString>) -> anyhow::Result<Self> {
        let (mut given, mut all) = (None, mem::take(args).into_iter());
        while let Some(arg) = all.next() {
            match arg.to_str().and_then(|arg| arg.strip_prefix(FLAG)) {
                Some("") => given = Some(all.next().context("`--settings` needs a value")?),
                Some(rest) if rest.starts_with('=') => given = Some(rest[1..].into()),
                _ => args.push(arg),
            }
        }
        let given = given.unwrap_or_else(|| "{}".into());
        if let Some(json) = given.to_str().filter(|it| it.trim_start().starts_with('{')) {
            return Ok(Self {
                fields: json.parse().context("cannot read `--settings`")?,
                file: None,
            });
        }
        let read = || anyhow::Ok(Object::from_bytes(fs::read(&given)?)?);
        let fields = read().with_context(|| format!("cannot read `{}`", given.display()))?;
        Ok(Self { fields, file: Some(NamedTempFile::with_suffix(".json")?) })
    }

    pub(super) fn apply(
        &mut self,
        builder: Builder,
        filter: Vec<(&str, String)>,
    ) -> anyhow::Result<Builder> {
        let theirs = self.fields.object("env").cloned().unwrap_or_default();
        let own = theirs.text(prefix::VARIABLE).filter(|it| prefix::is_own(it));
        let entries = filter.into_iter().chain(own.map(|own| (prefix::REPLACED, own.into())));
        let env = entries.fold(theirs.clone(), |env, (name, value)| env.with(name, value));
        let fields = self.fields.with("env", env.deserialize::<serde_json::Value>()?);
        let Some(file) = &mut self.file else { return Ok(builder.settings(&fields)) };
        file.write_all(fields.as_json().as_bytes())?;
        Ok(builder.settings_file(file.path()))
    }
}
