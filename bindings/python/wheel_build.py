"""Puts the library into the wheel. This is Hatchling's hook here, and the build backend of the repository's root."""

import contextlib
import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling import build
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROJECT = Path(__file__).resolve().parent
REPOSITORY = PROJECT.parent.parent

# Importing this file has just left its bytecode in the source tree.
if __spec__ is not None and __spec__.cached is not None:
    with contextlib.suppress(OSError):
        Path(__spec__.cached).unlink()
        (PROJECT / "__pycache__").rmdir()


class LibraryHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if self.target_name != "wheel":
            raise SystemExit("Only a wheel can be built: the package needs the whole repository as its source.")
        if version == "editable":
            return
        self._scratch = tempfile.TemporaryDirectory(prefix="kestrelfft-")
        if library := prebuilt_library():
            # `make` leaves the notices of the linked code there.
            notices = [*library.parent.glob("shipped/NOTICES*")]
        else:
            library = build_library(os.environ.get("CARGO_TARGET_DIR") or self._scratch.name)
            notices = collect_notices(Path(self._scratch.name))
        files = build_data["force_include"]
        files[str(library)] = f"kestrelfft/lib/{library.name}"
        for licence in (*REPOSITORY.glob("LICENSE-*"), *notices):
            files[str(licence)] = f"kestrelfft-{self.metadata.version}.dist-info/licenses/{licence.name}"
        build_data["pure_python"] = False
        # For a library that was built for another system, _PYTHON_HOST_PLATFORM changes this.
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._scratch.cleanup()


def prebuilt_library() -> Path | None:
    name = os.environ.get("KFFT_PREBUILT_LIBRARY")
    if not name:
        return None
    # pip builds in a directory of its own choice, so a relative path would mean nothing.
    if not (Path(name).is_absolute() and Path(name).is_file()):
        raise SystemExit(f"KFFT_PREBUILT_LIBRARY is {name}, but must be the absolute path of the shared library.")
    return Path(name)


def build_library(target_directory: str) -> Path:
    cargo = os.environ.get("CARGO", "cargo")
    if shutil.which(cargo) is None:
        raise SystemExit(f"{cargo} is missing. Install Rust, or set KFFT_PREBUILT_LIBRARY to a built library.")
    command = [cargo, "build", "--locked", "--release", "--package", "kestrelfft"]
    command += ["--target-dir", target_directory, "--message-format=json-render-diagnostics"]
    built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=False)
    if built.returncode != 0:
        raise SystemExit("cargo could not build the library; its messages are above.")
    # Cargo's configuration can add a directory for the platform, so only cargo knows the path.
    artifacts = [Path(name) for line in built.stdout.splitlines() for name in json.loads(line).get("filenames", ())]
    # Procedural macros are shared libraries too, but are built first.
    return [path for path in artifacts if path.suffix in (".so", ".dylib", ".dll")][-1]


def collect_notices(directory: Path) -> list[Path]:
    """The notices of the crates, and those of the standard library if this Rust comes with them."""
    command = [os.environ.get("RUSTC", "rustc"), "--print", "sysroot"]
    sysroot = Path(subprocess.check_output(command, cwd=REPOSITORY, text=True).strip())
    notices = [REPOSITORY / "packaging/notices/NOTICES"]
    if (standard := sysroot / "share/doc/rust/COPYRIGHT-library.html").is_file():
        notices.append(shutil.copyfile(standard, directory / "NOTICES-RUST.html"))
    return notices


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    return build.build_wheel(_enter_project(wheel_directory), config_settings, metadata_directory)


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    return build.build_sdist(_enter_project(sdist_directory), config_settings)


def _enter_project(output_directory: str) -> str:
    """Hatchling builds the working directory. Each call of a backend has a process of its own."""
    absolute = str(Path(output_directory).resolve())
    os.chdir(PROJECT)
    return absolute
