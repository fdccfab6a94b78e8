//! Requests that change something on a server.
//!
//! Whichever program sends it, such a request counts as the command `http-request METHOD HOST/PATH`,
//! so that one rule covers `curl`, `gh api` and `requests.delete`. A GraphQL mutation that deletes
//! also counts as `graphql-delete NOUN HOST/PATH`.

use std::net::IpAddr;

use super::Connection;
use super::operations::{deleted_by, mutations};
use crate::effect_list::address;
use crate::files::{join, on_disk, small_text};
use crate::process::Process;
use crate::programs::table::{Invocation, Role};
use crate::{Analysis, WordList, gap};

const SERVICES: &str = include_str!("../../data/services.txt");
static LOCAL_HOSTS: WordList = WordList::new(SERVICES, "local-hosts");
static LOCAL_DOMAINS: WordList = WordList::new(SERVICES, "local-domains");

/// The option that a request to this machine gets.
pub(crate) const LOOPBACK_OPTION: &str = "--{loopback}";
/// What a request that makes a repository public holds, without its spaces and quotes.
const PUBLIC_SETTINGS: [&str; 6] = [
    "private=false",
    "private:false",
    "private:=false",
    "visibility=public",
    "visibility:public",
    "visibility_level=20",
];

/// How the field with a GraphQL request is written, in JSON, in code or on a command line.
const QUERY_FIELDS: [&str; 4] = ["query\"", "query'", "query:", "query="];
/// How a body starts that is itself a destructive statement.
const SQL_STARTS: [&str; 4] = ["drop table ", "drop database ", "truncate table ", "delete from "];

/// Whether `host` is this machine, or has a name that is reserved for development.
pub(super) fn is_local_host(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Err(_) => {
            LOCAL_HOSTS.contains(&host)
                || LOCAL_DOMAINS.words().iter().any(|domain| host.ends_with(domain))
        }
    }
}

/// Whether `call` talks to an emulator on this machine in place of its cloud.
pub(crate) fn has_local_endpoint(call: &Invocation<'_>) -> bool {
    let from_variable =
        || call.process.variable("AWS_ENDPOINT_URL").filter(|_| call.program() == "aws");
    let endpoint = call.with_role(Role::Endpoint).last().map(str::to_owned).or_else(from_variable);
    endpoint.is_some_and(|url| is_local_host(host_of(&url)))
}

fn host_and_port(url: &str) -> &str {
    address(url).rsplit('@').next().unwrap_or_default()
}

fn host_of(url: &str) -> &str {
    match host_and_port(url).rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => host,
        _ => host_and_port(url),
    }
}

/// The SQL that a request for `url` hands to a database: all of `data`, or a field of it.
fn sql_in(url: &str, data: &str) -> Option<String> {
    let Ok(json) = serde_json::from_str::<serde_json::Value>(&gap::plain(data)) else {
        let is_statement = |start: &&str| data.to_lowercase().starts_with(start);
        return SQL_STARTS.iter().any(is_statement).then(|| data.into());
    };
    // Elsewhere, a `query` is what somebody searches for.
    let query = json["query"].as_str().filter(|_| url.contains("sql") || url.contains("database"));
    Some(gap::escape(json["sql"].as_str().or(json["statement"].as_str()).or(query)?).into())
}

/// `gh api`, `glab api` and `az rest`, whose address is a path of their own service.
pub(super) fn api(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let path = call.value("--url").or(call.operands.first().copied()).unwrap_or_default();
    let url = if path.contains("://") {
        path.to_owned()
    } else {
        let usual_host = match call.program() {
            "gh" => "api.github.com",
            "glab" => "gitlab.com",
            _ => "management.azure.com",
        };
        format!(
            "{}/{}",
            call.value("--hostname").unwrap_or(usual_host),
            path.trim_start_matches('/')
        )
    };
    analysis.request_of(call, &url);
    gap::FETCHED.into()
}

impl Analysis<'_> {
    /// Records the request that `call` sends to `url`, with the method and body that its options
    /// give.
    pub(super) fn request_of(&mut self, call: &Invocation<'_>, url: &str) {
        let parts: Vec<_> = call.with_role(Role::Data).chain(call.with_role(Role::Body)).collect();
        let mut body = parts.join("\n") + "\n" + &call.input;
        for file in parts.iter().filter_map(|part| Some(part.split_once('@')?.1)) {
            body += &self.body_in_file(call.cwd(), file);
        }
        if let Some(file) = call.value("--input") {
            body += &self.body_in_file(call.cwd(), file);
        }
        // Where a proxy allows only GET and POST, a header says what is meant.
        let overriding = call.values("--header").find_map(|header| {
            let (name, value) = header.split_once(':')?;
            name.to_lowercase().starts_with("x-http-method").then(|| value.trim())
        });
        let has_body = parts.len() > call.values("--header").count() || call.has("--input");
        let usual = if has_body && !call.has("--get") { "POST" } else { "GET" };
        let method = overriding.or(call.with_role(Role::Method).last()).unwrap_or(usual);
        self.request(method, url, &body, &call.process);
        if !self.is_local(url) {
            for script in parts.iter().filter_map(|data| sql_in(url, data)) {
                self.follow_sql(&script, Connection::default(), &call.process);
            }
        }
    }

    /// Whether `url` leads to a server for development on this machine.
    fn is_local(&self, url: &str) -> bool {
        let host = host_of(url);
        // HTTPie takes `:3000/path` for this machine.
        let is_loopback = host.is_empty() || is_local_host(host);
        match &self.disk.machine {
            None => is_loopback,
            // In a container, a bare name is that of another container.
            Some(machine) => {
                machine.is_local
                    && (is_loopback
                        || host.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)))
            }
        }
    }

    /// What the call has written into the file, or else what it holds now.
    fn body_in_file(&mut self, cwd: &str, file: &str) -> String {
        if self.disk.is_written(cwd, file) {
            return self.text_of(cwd, file);
        }
        // A file that cannot be read is not sent either.
        let text = small_text(&on_disk(&join(cwd, file))).unwrap_or_default();
        self.budget.spend(text.len());
        gap::escape(&text).into_owned()
    }

    /// Records a request as the commands that rules can name. One that only reads is none.
    pub(crate) fn request(&mut self, method: &str, url: &str, body: &str, process: &Process) {
        let method = method.to_uppercase();
        if matches!(&*method, "GET" | "HEAD" | "OPTIONS") || !self.budget.spend(body.len()) {
            return;
        }
        // A password or a query may hold a secret, and neither says what is deleted.
        let path = url.split_once(address(url)).map_or("", |(_, path)| path);
        let path = path.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
        let place = [host_and_port(url), path].concat();
        let is_local = self.is_local(url);
        let options = if is_local { &[LOOPBACK_OPTION][..] } else { &[] };

        self.imply(&[&["http-request", &method, &place], options].concat(), process);
        let is_graphql = url.to_lowercase().contains("graph")
            || QUERY_FIELDS.iter().any(|field| body.contains(field));
        let called = if is_graphql { mutations(body) } else { Vec::new() };
        for noun in called.into_iter().filter_map(deleted_by) {
            self.imply(&[&["graphql-delete", &noun, &place], options].concat(), process);
        }
        let settings = body.to_lowercase().replace([' ', '"', '\'', '\\'], "");
        let is_repository = matches!(
            Vec::from_iter(path.split('/'))[..],
            [.., "repos", _, _] | [.., "projects", _]
        );
        if is_repository && !is_local && PUBLIC_SETTINGS.iter().any(|it| settings.contains(it)) {
            self.imply(&["gh", "repo", "edit", "--visibility", "public"], process);
        }
    }
}
