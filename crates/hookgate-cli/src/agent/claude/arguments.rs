//! The `--settings` of a run: the user's own, with the shell filter added.

use std::ffi::OsString;
use std::fs;

use anyhow::Context;
use hookgate::Object;
use hookgate::client::Builder;
use serde_json::{Map, json};

use super::prefix;

/// Gives `builder` the user's `args`, and settings with the variables of `filter`.
pub(crate) fn apply(
    mut builder: Builder,
    args: Vec<OsString>,
    mut filter: Vec<(&str, String)>,
) -> anyhow::Result<Builder> {
    let mut args = args.into_iter();
    while let Some(arg) = args.next() {
        let given = match arg.to_str().and_then(|arg| arg.strip_prefix("--settings")) {
            Some("") => args.next().context("`--settings` needs a value")?,
            Some(rest) if rest.starts_with('=') => rest[1..].into(),
            _ => {
                builder = builder.args([arg]);
                continue;
            }
        };
        let inline = given.to_str().filter(|it| it.trim_start().starts_with('{'));
        let bytes = inline.map_or_else(|| fs::read(&given), |json| Ok(json.into()));
        let read = || anyhow::Ok(Object::from_bytes(bytes?)?);
        let settings = read().context("cannot read `--settings`")?;
        let own = settings.object("env").and_then(|env| env.text(prefix::VARIABLE));
        filter.extend(own.filter(|it| prefix::is_own(it)).map(|it| (prefix::REPLACED, it.into())));
        builder = match inline {
            Some(_) => builder.settings(&settings),
            None => builder.settings_file(given),
        };
    }
    let env: Map<_, _> = filter.into_iter().map(|(name, it)| (name.into(), it.into())).collect();
    Ok(builder.settings(&Object::new(&json!({"env": env}))?))
}
