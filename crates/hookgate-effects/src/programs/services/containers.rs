//! Commands that run in a container or on another machine.

use crate::disk::Mount;
use crate::effect_list::CommandOrigin;
use crate::files::{base_name, join, normalize};
use crate::gap::FETCHED;
use crate::process::Process;
use crate::programs::SHELLS;
use crate::programs::table::Invocation;
use crate::{Access, Analysis, Extent, gap};

/// `docker run`, whose mounts count as the paths that they are.
pub(super) fn run(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let volumes = call.values("--volume").filter_map(|volume| {
        let mut fields = volume.split(':');
        let (host, inside) = (fields.next()?, fields.next()?);
        Some((host, inside, fields.flat_map(|modes| modes.split(',')).any(|mode| mode == "ro")))
    });
    let binds = call.values("--mount").filter_map(|mount| {
        let settings =
            || mount.split(',').map(|setting| setting.split_once('=').unwrap_or((setting, "true")));
        let value =
            |keys: &[&str]| settings().find(|(key, _)| keys.contains(key)).map(|(_, value)| value);
        let is_read_only =
            value(&["ro", "readonly"]).is_some_and(|value| matches!(value, "true" | "1"));
        Some((value(&["src", "source"])?, value(&["dst", "destination", "target"])?, is_read_only))
    });
    let mut mounts = Vec::new();
    for (host, inside, is_read_only) in volumes.chain(binds) {
        // Anything else is the name of a volume.
        if host.starts_with(['/', '.', '~']) || host.starts_with(gap::is_open) {
            let host = normalize(&join(call.cwd(), &analysis.expand_home(host)));
            let since = analysis.exposure.now();
            analysis.access(Access::Read, "/", &host, Extent::One);
            analysis.exposure.conceal(since);
            mounts.push(Mount { host, inside: normalize(inside), is_read_only });
        }
    }
    analysis.elsewhere(call, mounts, call.value("--workdir").unwrap_or(gap::NAME_TEXT))
}

/// `docker compose config`, which prints the variables that it has loaded.
pub(super) fn compose_config(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--quiet") { gap::NAME.into() } else { analysis.list_variables(&call.process) }
}

impl Analysis<'_> {
    /// Follows the command that ends `call`, in `cwd` on a machine that has only these `mounts`.
    pub(crate) fn elsewhere(
        &mut self,
        call: &Invocation<'_>,
        mounts: Vec<Mount>,
        cwd: &str,
    ) -> String {
        let shell = call.rest.last().filter(|last| SHELLS.contains(&base_name(last)));
        if let Some(shell) = shell.filter(|_| call.process.stdin.contains(FETCHED)) {
            self.is_readable_code(&FETCHED.to_string(), shell);
        }

        let command: Vec<_> = call
            .value("--entrypoint")
            .map(str::to_owned)
            .into_iter()
            .chain(call.rest.iter().cloned())
            .collect();
        self.on_another_machine(
            mounts,
            &call.process,
            cwd,
            |analysis, process| match &command[..] {
                [line] if line.contains(' ') => analysis.child_shell(line, &[], process),
                _ => [Some(&command[..]), call.later_command()]
                    .into_iter()
                    .flatten()
                    .map(|command| analysis.program(command, process))
                    .collect(),
            },
        );
        self.unknown_output(call)
    }

    pub(super) fn on_another_machine(
        &mut self,
        mounts: Vec<Mount>,
        process: &Process,
        cwd: &str,
        follow: impl FnOnce(&mut Self, &Process) -> String,
    ) {
        // What is mounted there is a path of this machine only if this is where it is started.
        let mounts = if self.disk.mounts.is_some() { Vec::new() } else { mounts };
        let outer = self.disk.mounts.replace(mounts);
        let mut process = process.moved("/").moved(cwd);
        (process.altered, process.may_be_zsh) = (true, false);
        self.with_origin(CommandOrigin::Elsewhere, |analysis| follow(analysis, &process));
        self.disk.mounts = outer;
    }
}
