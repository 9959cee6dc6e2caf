"""Each way to install the package gives one that works outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support import REPOSITORY, TARGET, run, run_python

LIBRARY = TARGET / "release" / "libkestrelfft.so"
PIP = (sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir")
PLAIN_ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "LD_LIBRARY_PATH")}
PREBUILT = {**PLAIN_ENVIRONMENT, "KFFT_PREBUILT_LIBRARY": str(LIBRARY)}


@pytest.fixture
def source(tmp_path):
    """What a build without cargo needs of the working tree, committed to a repository of its own."""
    root = tmp_path / "source"
    shutil.copytree(REPOSITORY / "bindings/python", root / "bindings/python", ignore=shutil.ignore_patterns("__pyc*"))
    for name in ("pyproject.toml", "Cargo.toml"):
        shutil.copy(REPOSITORY / name, root)
    (root / "LICENSE-MIT").write_text("the licence")
    # Variables of an enclosing git command, such as a hook, would point these at the real repository.
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for command in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test"]):
        run("git", *command, cwd=root, env=environment)
    return root


def install_and_transform(requirement, site, environment):
    run(*PIP, "--no-compile", "--target", site, requirement, env=environment)
    script = """
        import kestrelfft

        print(kestrelfft.fft([1, 2, 3, 4]).tolist() == [10, -2 + 2j, -2, -2 - 2j])
        print(*{line.split(maxsplit=5)[-1].strip() for line in open("/proc/self/maps") if "libkestrelfft" in line})
    """
    lines = run_python(script, cwd=site, env=PLAIN_ENVIRONMENT)
    assert lines == ["True", str(site.resolve() / "kestrelfft" / "lib" / LIBRARY.name)]


def test_the_wheel(tmp_path):
    [wheel] = (TARGET / "wheels").glob("kestrelfft-*.whl")
    assert wheel.name.endswith(f"-py3-none-{sysconfig.get_platform().replace('-', '_')}.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "kestrelfft/py.typed" in archive.namelist()
    install_and_transform(wheel, tmp_path, PLAIN_ENVIRONMENT)


@pytest.mark.parametrize("fragment", ["", "#subdirectory=bindings/python"])
def test_a_git_url(source, tmp_path, fragment):
    install_and_transform(f"git+file://{source}{fragment}", tmp_path / "site", PREBUILT)
    [licences] = (tmp_path / "site").glob("kestrelfft-*.dist-info/licenses")
    assert (licences / "LICENSE-MIT").read_text() == "the licence"
    assert "rspirv" in (licences / "NOTICES").read_text()


def build_in_place(source, wheels, environment):
    """Calls the root's backend as pip does for a directory, with Python free to write bytecode."""
    script = "import sys; sys.path.insert(0, 'bindings/python'); import wheel_build as w; w.build_wheel(sys.argv[1])"
    environment = {name: value for name, value in environment.items() if not name.startswith("PYTHON")}
    command = [sys.executable, "-c", script, wheels]
    return subprocess.run(command, cwd=source, env=environment, capture_output=True, text=True, check=False)


def test_a_build_with_cargo_asks_only_for_the_library_and_adds_its_notices(source: Path, tmp_path: Path) -> None:
    shutil.copytree(REPOSITORY / "packaging/notices", source / "packaging/notices")
    # A stand-in for cargo, which reports the library that is built already.
    cargo = tmp_path / "cargo"
    message = json.dumps({"filenames": [str(LIBRARY)]})
    cargo.write_text(f"#!/bin/sh\necho $@ >'{cargo}.arguments'\necho '{message}'\n")
    cargo.chmod(0o755)
    built = build_in_place(source, tmp_path, {**PREBUILT, "KFFT_PREBUILT_LIBRARY": "", "CARGO": str(cargo)})
    assert built.returncode == 0, built.stderr
    assert "--release --package kestrelfft " in (tmp_path / "cargo.arguments").read_text()

    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        notices = {Path(name).name: archive.read(name) for name in archive.namelist() if "/licenses/NOTICES" in name}
    assert "NOTICES" in notices
    assert notices == {path.name: path.read_bytes() for path in LIBRARY.parent.glob("shipped/NOTICES*")}
    install_and_transform(wheel, tmp_path / "site", PLAIN_ENVIRONMENT)


def test_a_build_writes_nothing_into_the_source(source, tmp_path):
    before = set(source.rglob("*"))
    assert build_in_place(source, tmp_path, PREBUILT).returncode == 0
    assert set(source.rglob("*")) == before


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("KFFT_PREBUILT_LIBRARY", "libkestrelfft.so", "must be the absolute path"),
        ("CARGO", "no-such-cargo", "Install Rust"),
        ("CARGO", "false", "cargo could not build"),
    ],
)
def test_a_build_without_a_library_fails_and_says_why(source, tmp_path, variable, value, words):
    built = build_in_place(source, tmp_path, {**PREBUILT, "KFFT_PREBUILT_LIBRARY": "", variable: value})
    assert built.returncode != 0
    assert words in built.stderr
    assert not list(tmp_path.glob("*.whl"))
