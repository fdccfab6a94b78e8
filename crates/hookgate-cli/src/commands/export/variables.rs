//! Where and how traces are sent, by OpenTelemetry's standard environment variables.

use std::collections::BTreeMap;
use std::env::{self, VarError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::tls;
use crate::ui::output;

const DEFAULT_ENDPOINT: &str = "http://localhost:4318";
const TRACES_PATH: &str = "/v1/traces";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest wait for one request, which is also what a timeout of 0 means.
const MAX_TIMEOUT: Duration = Duration::from_secs(3600);

pub(super) struct ExportSettings {
    pub(super) url: Uri,
    pub(super) headers: HeaderMap,
    pub(super) timeout: Duration,
    pub(super) json: bool,
    pub(super) gzip: bool,
    /// Whether the variables ask for the calls' inputs, which the conventions leave out otherwise.
    pub(super) content: bool,
    pub(super) tls: TlsConfig,
    pub(super) resource: BTreeMap<String, String>,
}

/// A variable that is set and not empty.
struct Variable {
    name: String,
    value: String,
}

impl ExportSettings {
    /// `endpoint` comes from the command line, and counts for more than the variables.
    pub(super) fn from_env(endpoint: Option<&str>) -> Result<Self> {
        let mut resource = BTreeMap::from([("service.name".into(), "hookgate".into())]);
        let described = read(Variable::get("OTEL_RESOURCE_ATTRIBUTES")?, pairs);
        resource.extend(or_unset(described).unwrap_or_default());
        let service = Variable::get("OTEL_SERVICE_NAME")?;
        resource.extend(service.map(|service| ("service.name".into(), service.value)));
        let json = preference("PROTOCOL", |text| choice(text, ["http/protobuf", "http/json"]));
        let gzip = preference("COMPRESSION", |text| choice(text, ["none", "gzip"]));
        let content = Variable::get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT")?;
        let is_on =
            |value: &str| ["true", "span_only", "span_and_event"].contains(&&*value.to_lowercase());
        Ok(Self {
            url: url(endpoint)?,
            headers: preference("HEADERS", headers).unwrap_or_default(),
            timeout: preference("TIMEOUT", timeout).unwrap_or(DEFAULT_TIMEOUT),
            content: content.is_some_and(|content| is_on(content.value.trim())),
            json: json.unwrap_or(false),
            gzip: gzip.unwrap_or(false),
            tls: trust()?,
            resource,
        })
    }
}

impl Variable {
    fn get(name: &str) -> Result<Option<Self>> {
        let value = match env::var(name) {
            Err(VarError::NotUnicode(_)) => bail!("`{name}` is not UTF-8"),
            value => value.unwrap_or_default().trim().to_owned(),
        };
        Ok((!value.is_empty()).then(|| Self { name: name.into(), value }))
    }
}

/// The exporter's setting `key`: the one for traces, else the one for all signals.
fn setting<T>(key: &str, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
    let own = Variable::get(&format!("OTEL_EXPORTER_OTLP_TRACES_{key}"))?;
    read(own.or(Variable::get(&format!("OTEL_EXPORTER_OTLP_{key}"))?), parse)
}

/// Like [`setting`], for one that says neither where traces go nor whom to trust. OpenTelemetry
/// has a bad value of those reported, and treated as unset.
fn preference<T>(key: &str, parse: impl Fn(&str) -> Result<T>) -> Option<T> {
    ["TRACES_", ""].into_iter().find_map(|signal| {
        let variable = Variable::get(&format!("OTEL_EXPORTER_OTLP_{signal}{key}"));
        or_unset(variable.and_then(|variable| read(variable, &parse)))
    })
}

fn or_unset<T>(value: Result<Option<T>>) -> Option<T> {
    value.inspect_err(|error| output::note(&format!("{error:#}; it is ignored"))).ok().flatten()
}

/// An error names the variable and never its value, which may hold a credential.
fn read<T>(variable: Option<Variable>, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
    variable
        .map(|Variable { name, value }| {
            parse(&value).with_context(|| format!("cannot use `{name}`"))
        })
        .transpose()
}

fn url(endpoint: Option<&str>) -> Result<Uri> {
    if let Some(endpoint) = endpoint {
        let whole = exact(endpoint.trim()).context("cannot use `--otlp`")?;
        return if whole.path().ends_with(TRACES_PATH) {
            Ok(whole)
        } else {
            below(endpoint.trim())
        };
    }
    match read(Variable::get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")?, exact)? {
        Some(url) => Ok(url),
        None => read(Variable::get("OTEL_EXPORTER_OTLP_ENDPOINT")?, below)?
            .map_or_else(|| below(DEFAULT_ENDPOINT), Ok),
    }
}

fn exact(text: &str) -> Result<Uri> {
    let web = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
    text.parse()
        .ok()
        .filter(web)
        .context("it is not a URL that begins with `http://` or `https://`")
}

/// The address for traces at the collector whose base is `base`.
fn below(base: &str) -> Result<Uri> {
    let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
    exact(&[path.trim_end_matches('/'), TRACES_PATH, query].concat())
}

/// Whether `text` is the second of two choices.
fn choice(text: &str, [first, second]: [&str; 2]) -> Result<bool> {
    let is = |choice| text.eq_ignore_ascii_case(choice);
    ensure!(is(first) || is(second), "it must be `{first}` or `{second}`");
    Ok(is(second))
}

fn timeout(text: &str) -> Result<Duration> {
    Ok(match text.parse().ok().context("it must be a whole number of milliseconds")? {
        0 => MAX_TIMEOUT,
        millis => Duration::from_millis(millis).min(MAX_TIMEOUT),
    })
}

/// A list such as `a=1,b=two%20words`.
fn pairs(text: &str) -> Result<Vec<(String, String)>> {
    let decoded = |text: &str| percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let items = (1..).zip(text.split(',')).filter(|(_, item)| !item.trim().is_empty());
    let pairs = items.map(|(number, item)| match item.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((decoded(key), decoded(value))),
        _ => bail!("item {number} is not of the form `name=value`"),
    });
    pairs.collect()
}

fn headers(text: &str) -> Result<HeaderMap> {
    let headers = (1..).zip(pairs(text)?).map(|(number, (name, value))| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.with_context(|| format!("item {number} has a character that no header may have"))
    });
    headers.collect()
}

fn trust() -> Result<TlsConfig> {
    let chain = setting("CLIENT_CERTIFICATE", tls::certificates)?;
    let names = "`OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE` and `OTEL_EXPORTER_OTLP_CLIENT_KEY`";
    let client = match (chain, setting("CLIENT_KEY", tls::file)?) {
        (Some(chain), Some(key)) => {
            Some(tls::identity(&chain, &key).with_context(|| format!("{names} are not a pair"))?)
        }
        (None, None) => None,
        _ => bail!("{names} must be set together"),
    };
    let roots = setting("CERTIFICATE", tls::certificates)?.map_or(RootCerts::WebPki, Into::into);
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(tls::provider().into());
    Ok(config.root_certs(roots).client_cert(client).build())
}
