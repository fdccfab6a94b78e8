"""The build hook that puts the `hookgate` command into the wheel.

It takes the command that `HOOKGATE_COMMAND` names, and else has cargo build one.
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# An ELF file names its dynamic loader within its first page.
ELF_HEADER_BYTES = 4096


class AddCommand(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sys.platform not in ("linux", "darwin"):
            raise RuntimeError("hookgate runs on Linux and macOS; on Windows, use WSL")
        named = os.environ.get("HOOKGATE_COMMAND")
        command = Path(named) if named else build_command(Path(self.root))
        build_data["force_include"][str(command.resolve(strict=True))] = "hookgate/bin/hookgate"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform_tag(command)}"


def build_command(root: Path) -> Path:
    if shutil.which("cargo") is None:
        raise RuntimeError("building hookgate needs cargo; install Rust, or use a built wheel")
    target = root / "target"
    build = ["cargo", "build", "--locked", "--release", "--package", "hookgate-cli"]
    subprocess.run([*build, "--target-dir", str(target)], cwd=root, check=True)
    return target / "release" / "hookgate"


def platform_tag(command: Path) -> str:
    machine = platform.machine()
    if sys.platform == "darwin":
        return f"macosx_11_0_{machine}"
    with command.open("rb") as file:
        needs_this_libc = b"/ld-" in file.read(ELF_HEADER_BYTES)
    if needs_this_libc:
        return f"linux_{machine}"
    return f"manylinux_2_17_{machine}.musllinux_1_1_{machine}"
