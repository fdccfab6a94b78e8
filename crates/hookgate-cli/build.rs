//! Links the command so that it starts quickly, since it starts twice for every tool call.

use std::env;
use std::path::Path;
use std::process::Command;

/// Gathers the functions that a hook and the filter run, so that few pages have to be mapped.
/// `make link-order` writes it. If it is out of date, only time is lost.
const LINK_ORDER: &str = "link-order.ld";

fn main() {
    println!("cargo::rerun-if-changed={LINK_ORDER}");
    if !variable("TARGET").ends_with("-linux-gnu") {
        return;
    }
    // As a shared library, the unwinder adds a tenth to each hook's time.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");

    let script = Path::new(&variable("CARGO_MANIFEST_DIR")).join(LINK_ORDER);
    let argument = format!("-T{}", script.display());
    if variable("PROFILE") == "release" && linker_takes(&argument) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// Links an empty program with `argument`. GNU ld and lld read the script; mold and gold do not.
fn linker_takes(argument: &str) -> bool {
    let directory = variable("OUT_DIR");
    let source = Path::new(&directory).join("empty.rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).args(["--target", &variable("TARGET"), "--out-dir", &directory]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    let linked = std::fs::write(source, "fn main() {}").and_then(|()| rustc.output());
    linked.is_ok_and(|output| output.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
