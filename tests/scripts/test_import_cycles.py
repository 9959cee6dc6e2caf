"""scripts/import-cycles, on made-up trees."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/import-cycles"
# Each case adds b.rs, which closes the circle if it uses a.rs.
CRATE = {
    "lib.rs": "mod a; mod b; pub use a::{A as Renamed}; pub use a::*;",
    "a.rs": "use crate::b::B; pub struct A(B); pub fn make() {} made!(Made);",
}


def run(root: Path, files: dict[str, str]) -> list[str]:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    result = subprocess.run([sys.executable, SCRIPT, root], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1 if result.stdout else 0, "")
    return result.stdout.splitlines()


def circles(root: Path, files: dict[str, str]) -> list[str]:
    return [line.removeprefix("circle: ") for line in run(root, files) if line.startswith("circle: ")]


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("use crate::a::A;", "A"),
        ("use super::{a::{self, A as _}};", "A"),
        ("use crate::Renamed;", "A"),
        ("use crate::a as other; fn f() { other::make() }", "make"),
        ("use crate::*; fn f() { make() }", "make"),
        ("fn f<'a>(_: &'a u8) { let _ = ('\"', crate::A::new(), '\"'); }", "A"),
        ("fn f() { use super::a::Made; }", "Made"),
        ("macro_rules! m { () => { $crate::a::make() } }", "make"),
        ("#[cfg(test)] mod tests {} mod inner { use super::super::A; }", "A"),
    ],
)
def test_rust_names_are_followed_to_their_definitions(tmp_path: Path, code: str, name: str) -> None:
    report = run(tmp_path, {**CRATE, "b.rs": f"pub struct B; {code}"})
    assert report == ["circle: a.rs b.rs", "  a.rs -> b.rs (B)", f"  b.rs -> a.rs ({name})"]


@pytest.mark.parametrize(
    "code",
    [
        "// crate::a::A",
        "/* /* nested */ crate::a::A */",
        'const S: [&str; 2] = ["\\" crate::a::A", r#"" crate::a::A "#];',
        "pub use crate::a::A;",
        "#[cfg(test)] mod tests { use crate::a::A; }",
        "use crate::*; struct A; fn f(make: A) { make.make() }",
    ],
)
def test_what_is_no_import_in_rust(tmp_path: Path, code: str) -> None:
    assert run(tmp_path, {**CRATE, "b.rs": f"pub struct B; {code}"}) == []


@pytest.mark.parametrize(("code", "expected"), [("", []), ("fn f(_: Child) {}", ["m/child.rs m/mod.rs"])])
def test_a_parent_and_its_child(tmp_path: Path, code: str, expected: list[str]) -> None:
    files = {
        "t/main.rs": '#[path = "../m/mod.rs"] mod other;',
        "m/mod.rs": f"mod child; pub use child::Child; pub struct Parent; {code}",
        "m/child.rs": "pub struct Child(crate::other::Parent);",
    }
    assert circles(tmp_path, files) == expected


def test_folders_form_a_circle_though_no_files_do(tmp_path: Path) -> None:
    files = {
        "lib.rs": "mod x; mod y;",
        "x/mod.rs": "pub mod low; use crate::y::low::Y;",
        "x/low.rs": "pub struct X;",
        "y/mod.rs": "pub mod low; use crate::x::low::X;",
        "y/low.rs": "pub struct Y;",
    }
    assert circles(tmp_path, files) == ["x/ y/"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import os  # from . import a", []),
        ("def f():\n    from .a import A", ["p/a.py p/b.py"]),
        ("if TYPE_CHECKING:\n    import p.a", ["p/a.py p/b.py"]),
        ("from p import A", ["p/__init__.py p/a.py p/b.py"]),
    ],
)
def test_python(tmp_path: Path, code: str, expected: list[str]) -> None:
    files = {"p/__init__.py": "from .a import A", "p/a.py": "from . import b", "p/b.py": code}
    assert circles(tmp_path, files) == expected


@pytest.mark.parametrize(("code", "expected"), [('/*\n#include "a.h"\n*/', []), ('#include "a.h"', ["a.[ch] b.[ch]"])])
def test_c(tmp_path: Path, code: str, expected: list[str]) -> None:
    files = {"a.h": "", "a.c": '#include "a.h"\n#include "b.h"', "b.h": "", "b.c": f'#include "b.h"\n{code}'}
    assert circles(tmp_path, files) == expected
