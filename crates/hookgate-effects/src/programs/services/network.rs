//! Programs that download and upload.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::files::{base_name, join};
use crate::gap::{self, FETCHED, UNKNOWN};
use crate::machine::{Machine, Storage};
use crate::programs::table::Invocation;
use crate::programs::{SHELLS, is_url};
use crate::{Access, Analysis, Extent};

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

impl Analysis<'_> {
    /// Records a request, and gives what is known of the answer.
    pub(crate) fn download(&mut self, cwd: &str, url: &str) -> String {
        if let Some(path) = url.strip_prefix("file://") {
            return self.read(cwd, &percent_decoded(path.trim_start_matches("localhost")));
        }
        self.effects.fetch(url);
        FETCHED.into()
    }

    /// Downloads `url` to `file`, which is relative to the directory that the call names.
    fn save_download(&mut self, call: &Invocation<'_>, url: &str, file: &str) -> String {
        let text = self.download(call.cwd(), url);
        let directory = call.value("--output-dir").filter(|_| file != "-");
        self.output(call.cwd(), &directory.map_or(file.into(), |it| join(it, file)), &text)
    }
}

/// `path` with each `%20` and the like decoded. Its gaps stay as they are.
fn percent_decoded(path: &str) -> String {
    let mut decoded = String::new();
    for stretch in path.split_inclusive(|c: char| !c.is_ascii()) {
        let ascii = stretch.trim_end_matches(|c: char| !c.is_ascii());
        let bytes: Vec<u8> = percent_encoding::percent_decode_str(ascii).collect();
        decoded += &gap::escape(OsStr::from_bytes(&bytes));
        decoded += &stretch[ascii.len()..];
    }
    decoded
}

/// The name under which a download is saved if none is given.
fn remote_name(url: &str) -> &str {
    Some(base_name(url.split(['?', '#']).next().unwrap_or(url)))
        .filter(|it| *it != "-")
        .unwrap_or("index.html")
}

pub(super) fn curl(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    // A key in a header or an address is used. In the body it is sent away.
    for body in ["-d", "-F", "--data-raw"].into_iter().flat_map(|option| call.values(option)) {
        analysis.exposure.carry(body);
    }
    let mut files = call.values("-o");
    let urls: Vec<_> = call.operands.iter().copied().chain(call.values("--url")).collect();
    // A value of an option that the table lacks looks like an address without a scheme.
    let has_scheme = urls.iter().any(|url| is_url(url));
    let mut output = String::new();
    for url in urls
        .into_iter()
        .filter(|url| !has_scheme || url.contains(['.', ':', '/']) || !url.is_ascii())
    {
        let file = files.next().unwrap_or(if call.has("-O") { remote_name(url) } else { "-" });
        output += &analysis.save_download(call, url, file);
        analysis.request_of(call, url);
    }
    files.for_each(|file| output += &analysis.save_download(call, "", file));
    if call.has("-K") { output + &FETCHED.to_string() } else { output }
}

pub(super) fn wget(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    call.values("--post-data").for_each(|body| analysis.exposure.carry(body));
    call.operands.iter().for_each(|url| analysis.request_of(call, url));
    let file = call.value("--output").or(call.has("--spider").then_some("/dev/null"));
    let urls = call.operands.iter().copied().chain(call.has("-i").then_some("index.html"));
    urls.map(|url| analysis.save_download(call, url, file.unwrap_or(remote_name(url)))).collect()
}

pub(super) fn httpie(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let (method, operands) = match call.operands.split_first() {
        Some((first, rest)) if METHODS.contains(&&*first.to_uppercase()) => (Some(*first), rest),
        _ => (None, &call.operands[..]),
    };
    let Some((url, items)) = operands.split_first() else { return String::new() };
    items.iter().for_each(|item| analysis.request_data(item, &call.process));
    let body = items.join("\n") + &call.input;
    let usual = if body.is_empty() { "GET" } else { "POST" };
    analysis.request(method.unwrap_or(usual), url, &body, &call.process);
    analysis.save_download(call, url, call.value("-o").unwrap_or("-"))
}

/// What the other machine does is not this one's effect, but a download may still reach a shell.
pub(super) fn ssh(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let mut words =
        call.rest.iter().flat_map(|arg| arg.split_whitespace()).skip_while(|it| *it == "sudo");
    if call.input.contains(FETCHED) && words.next().is_none_or(|it| SHELLS.contains(&base_name(it)))
    {
        analysis.is_readable_code(&call.input, "ssh");
    }
    let script = if call.rest.is_empty() { call.input.clone() } else { call.rest.join(" ") };
    let server = Machine::new(call, Storage::Server);
    analysis.on_another_machine(server, &call.process, "/", |analysis, process| {
        analysis.child_shell(&script, &[], process);
    });
    FETCHED.into()
}

pub(super) fn ssh_keygen(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let default = if call.has("-R") { "~/.ssh/known_hosts" } else { "~/.ssh/id_ed25519" };
    if !call.has("-y") {
        let file = analysis.expand_home(call.value("-f").unwrap_or(default));
        analysis.access(Access::Write, call.cwd(), &file, Extent::One);
    }
    UNKNOWN.into()
}
