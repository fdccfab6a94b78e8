//! Commands that run in a container or on another machine.

use super::objects::scope_values;
use crate::effect_list::CommandOrigin;
use crate::files::{join, normalize};
use crate::machine::{Machine, Mount, Storage};
use crate::process::Process;
use crate::programs::table::Invocation;
use crate::scratch::Resource;
use crate::{Access, Analysis, Extent, gap};

/// `docker run`. What it mounts from this machine counts as the paths that it is, and its named
/// volumes outlast it.
pub(super) fn run(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let attached = call.values("--volume").filter_map(volume);
    let attached: Vec<_> = attached.chain(call.values("--mount").filter_map(mount)).collect();
    let (mut mounts, mut volumes) = (Vec::new(), Vec::new());
    for Mount { host, inside, is_read_only } in attached {
        if host.starts_with(['/', '.', '~']) || host.starts_with(gap::is_open) {
            let host = normalize(&join(call.cwd(), &analysis.expand_home(&host)));
            let since = analysis.exposure.now();
            analysis.access(Access::Read, "/", &host, Extent::One);
            analysis.exposure.conceal(since);
            mounts.push(Mount { host, inside, is_read_only });
        } else if !is_read_only {
            volumes.push(inside);
        }
    }
    // A service's volumes are listed in a file, so any of its paths may lie in one.
    let has_unlisted_volumes = call.name == "docker/compose/run" || call.has("--volumes-from");
    let is_bare = !has_unlisted_volumes && mounts.is_empty() && volumes.is_empty();
    if is_bare {
        if let Some(name) = call.value("--name") {
            analysis.note_creation(Resource::Container(name.into()));
        }
        // `5544:5432`, or `127.0.0.1:5544:5432`.
        let ports = call.values("--publish").filter_map(|ports| ports.rsplit(':').nth(1));
        for port in ports.filter(|port| !port.is_empty()) {
            analysis.note_creation(Resource::Port(port.into()));
        }
    }
    let storage = if has_unlisted_volumes { Storage::Container } else { Storage::Volumes(volumes) };
    analysis.elsewhere(call, Machine { mounts, is_local: true, ..Machine::new(call, storage) })
}

/// `docker exec`, and the tools for development that wrap it.
pub(super) fn exec(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    let container = call.operands.first().map(|name| Resource::Container((*name).into()));
    let is_scratch = container.is_some_and(|container| call.process.created.contains(&container));
    let storage = if is_scratch { Storage::Volumes(Vec::new()) } else { Storage::Container };
    analysis.elsewhere(call, Machine { is_scratch, is_local: true, ..Machine::new(call, storage) })
}

/// `source:target` or `source:target:ro`.
fn volume(value: &str) -> Option<Mount> {
    let mut fields = value.split(':');
    let (host, inside) = (fields.next()?.into(), normalize(fields.next()?));
    let is_read_only = fields.flat_map(|modes| modes.split(',')).any(|mode| mode == "ro");
    Some(Mount { host, inside, is_read_only })
}

/// `type=bind,source=a,target=b,readonly`.
fn mount(value: &str) -> Option<Mount> {
    let setting = |keys: &[&str]| {
        let mut settings = value.split(',').map(|it| it.split_once('=').unwrap_or((it, "true")));
        settings.find(|(key, _)| keys.contains(key)).map(|(_, value)| value)
    };
    Some(Mount {
        host: setting(&["src", "source"])?.into(),
        inside: normalize(setting(&["dst", "destination", "target"])?),
        is_read_only: matches!(setting(&["ro", "readonly"]), Some("true" | "1")),
    })
}

/// `docker compose config`, which prints the variables that it has loaded.
pub(super) fn compose_config(analysis: &mut Analysis<'_>, call: &Invocation<'_>) -> String {
    if call.has("--quiet") { gap::NAME.into() } else { analysis.list_variables(&call.process) }
}

impl Machine {
    /// The machine that the operands and options of `call` choose.
    pub(crate) fn new(call: &Invocation<'_>, storage: Storage) -> Self {
        let mut name = vec![call.program()];
        name.extend(scope_values(call).chain(call.operands.iter().copied()));
        let name = name.join(" ");
        Self { name, mounts: Vec::new(), storage, is_local: false, is_scratch: false }
    }
}

impl Analysis<'_> {
    /// Follows the command that ends `call` on `machine`.
    pub(crate) fn elsewhere(&mut self, call: &Invocation<'_>, machine: Machine) -> String {
        if let Some(last) = call.rest.last() {
            self.note_download_into_shell(last, &call.process);
        }
        let mut command = call.rest.clone();
        if let Some(entry_point) = call.value("--entrypoint") {
            command.insert(0, entry_point.into());
        }
        let cwd = call.value("--workdir").unwrap_or(gap::NAME_TEXT);
        self.on_another_machine(machine, &call.process, cwd, |analysis, process| {
            if let [line] = &command[..]
                && line.contains(' ')
            {
                analysis.child_shell(line, &[], process);
                return;
            }
            analysis.program(&command, process);
            if let Some(other_reading) = call.later_command() {
                analysis.program(other_reading, process);
            }
        });
        self.unknown_output(call)
    }

    pub(super) fn on_another_machine(
        &mut self,
        mut machine: Machine,
        process: &Process,
        cwd: &str,
        follow: impl FnOnce(&mut Self, &Process),
    ) {
        if let Some(outer) = &self.disk.machine {
            // What is mounted there is a path of the outer machine, and not of this one.
            let binds = machine.mounts.drain(..).filter(|mount| !mount.is_read_only);
            let binds: Vec<_> = binds.map(|mount| mount.inside).collect();
            if let Storage::Volumes(volumes) = &mut machine.storage {
                volumes.extend(binds);
            }
            machine.name = format!("{} {}", outer.name, machine.name);
            machine.is_local &= outer.is_local;
        }
        let outer = self.disk.machine.replace(machine);
        let mut process = process.moved("/").moved(cwd);
        (process.altered, process.may_be_zsh) = (true, false);
        self.with_origin(CommandOrigin::Elsewhere, |analysis| follow(analysis, &process));
        self.disk.machine = outer;
    }
}
