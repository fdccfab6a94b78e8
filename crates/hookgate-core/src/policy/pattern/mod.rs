//! Patterns for paths, hosts and names.

mod base_dirs;
mod case;
mod path;
mod paths;

pub(super) use base_dirs::BaseDirs;
pub(super) use case::Case;
pub(super) use path::{PathPattern, Role};
pub(crate) use paths::LISTED_ENTRIES;
pub(super) use paths::{FileUse, Outside, Paths, Usage};

pub(super) fn glob(text: &str) -> Result<glob::Pattern, String> {
    glob::Pattern::new(text).map_err(|error| error.msg.into())
}

/// A pattern for hosts, spelt as a URL's host is once it has been parsed.
pub(super) fn host(text: &str) -> Result<glob::Pattern, String> {
    if text.contains('/') || text.matches(':').count() == 1 {
        return Err("write a host alone, such as `*.example.com`, with no scheme or port".into());
    }
    let name = text.trim_end_matches('.');
    if let Ok(address) = name.trim_matches(['[', ']']).parse::<std::net::Ipv6Addr>() {
        return glob(&address.to_string());
    }
    let (wildcard, domain) = name.split_at(if name.starts_with("*.") { 2 } else { 0 });
    match url::Host::parse(domain) {
        Ok(url::Host::Ipv4(address)) if wildcard.is_empty() => glob(&address.to_string()),
        Ok(url::Host::Domain(domain)) => glob(&[wildcard, &domain].concat()),
        _ => glob(&name.to_lowercase()),
    }
}

/// A file name that only a wildcard matches, to ask a pattern about any file in a directory.
pub(super) const ANY_NAME: &str = "…";
