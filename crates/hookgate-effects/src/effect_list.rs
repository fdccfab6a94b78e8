//! What an analysis has found, in order.

use std::collections::{BTreeMap, VecDeque};

use url::{Host, Url};

use super::{Access, Effect, Extent, Run, Target, Text, gap};

/// How many of the last programs are remembered in order, each with no more arguments than that.
const LAST_RUNS: usize = 12;

#[derive(Debug, Default)]
pub(crate) struct EffectList {
    /// Each effect, with its place in the order of appearance.
    found: BTreeMap<Effect, usize>,
    last_runs: VecDeque<Run>,
    pub(crate) origin: CommandOrigin,
}

/// Where the command that is being followed stands, which decides what counts of its effects.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(crate) enum CommandOrigin {
    /// In the call itself.
    #[default]
    Typed,
    /// In what a program is known to do.
    Implied,
    /// In a container or on another machine. What it runs counts, and the files that are mounted.
    Elsewhere,
    /// In a script on disk. Only what is certain counts, and it may read what it likes.
    Script,
}

impl EffectList {
    pub(crate) fn add(&mut self, mut effect: Effect) {
        match (&mut effect, self.origin) {
            (_, CommandOrigin::Typed) => {}
            (Effect::Run(run), _) => run.implied = true,
            (_, CommandOrigin::Implied) => {}
            (Effect::Unknown(_) | Effect::SyntaxError(_), _)
            | (Effect::Fetch(_) | Effect::RunDownload(_), CommandOrigin::Elsewhere) => return,
            (Effect::Fetch(host), _) if host.has_gap() => return,
            _ => {}
        }
        if let Effect::Run(run) = &effect
            && run.args.len() <= LAST_RUNS
        {
            self.last_runs.drain(..self.last_runs.len().saturating_sub(LAST_RUNS));
            self.last_runs.push_back(run.clone());
        }
        let order = self.found.len();
        self.found.entry(effect).or_insert(order);
    }

    pub(crate) fn cannot_tell(&mut self, cause: impl AsRef<str>) {
        self.add(Effect::Unknown(gap::plain(cause.as_ref()).into_owned()));
    }

    /// Records a request to the host of `url`, which need not have a scheme.
    pub(crate) fn fetch(&mut self, url: &str) {
        let address = address(url.trim());
        if gap::has_gap(address) {
            let host = address.rsplit('@').next().and_then(|host| host.split(':').next());
            let host = host.unwrap_or_default().trim_end_matches('.').to_lowercase();
            return self.add(Effect::Fetch(Text::from_marked(host)));
        }
        // Outside a URL, an IPv6 address stands without brackets.
        let parse = |url: String| Url::parse(&url).ok()?.host().map(|host| host.to_owned());
        match parse(format!("http://{address}"))
            .or_else(|| parse(format!("http://[{address}]")))
            .or_else(|| parse(format!("http://{}", address.rsplit_once(':')?.0)))
        {
            Some(Host::Domain(name)) => {
                self.add(Effect::Fetch(Text::literal(name.trim_end_matches('.'))))
            }
            Some(Host::Ipv4(address)) => {
                self.add(Effect::Fetch(Text::literal(address.to_string())))
            }
            Some(Host::Ipv6(address)) => {
                self.add(Effect::Fetch(Text::literal(address.to_string())));
                self.add(Effect::Fetch(Text::literal(address.to_canonical().to_string())));
            }
            None if address.is_empty() || address.starts_with(':') => {}
            None => self.cannot_tell(format!("`{}` is no host name", crate::abridged(address))),
        }
    }

    /// The last few programs that the call runs, the latest first.
    pub(crate) fn last_runs(&self) -> impl Iterator<Item = &Run> {
        self.last_runs.iter().rev()
    }

    /// Whether one of the last programs is `program`, with this argument.
    pub(crate) fn has_just_run(&self, program: &str, arg: &str) -> bool {
        self.last_runs()
            .any(|run| run.program == program && run.args.iter().any(|given| given == arg))
    }

    /// Whether the call has read the file at this real path.
    pub(crate) fn has_read(&self, real: &str) -> bool {
        let first = Target::new(real, real, Extent::One);
        let mut reads = self.found.range(Effect::File(Access::Read, first)..);
        matches!(reads.next(), Some((Effect::File(Access::Read, target), _)) if target.real.marked() == real)
    }

    pub(crate) fn in_order(self) -> impl Iterator<Item = Effect> {
        let mut effects = Vec::from_iter(self.found);
        effects.sort_unstable_by_key(|(_, order)| *order);
        effects.into_iter().map(|(effect, _)| effect)
    }
}

/// The user, host and port of `url`. Programs differ in whether they want a scheme and its slashes.
pub(crate) fn address(url: &str) -> &str {
    let is_scheme = |(scheme, rest): &(&str, &str)| {
        let is_web = ["http", "https", "ws", "wss", "ftp"]
            .iter()
            .any(|web| scheme.eq_ignore_ascii_case(web));
        is_web || (rest.starts_with("//") && !scheme.contains(['/', '?', '#']))
    };
    let rest = url.split_once(':').filter(is_scheme).map_or(url, |(_, rest)| rest);
    rest.trim_start_matches(['/', '\\']).split(['/', '\\', '?', '#']).next().unwrap_or_default()
}
