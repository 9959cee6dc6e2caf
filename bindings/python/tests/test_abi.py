"""The ctypes declarations agree with the headers, which may have more functions, constants and trailing fields."""

import ctypes
import os
import re
from pathlib import Path

import pytest
from support import REPOSITORY, run

import kestrelfft as kf
from kestrelfft import _abi

# The second includes the first.
HEADERS = [REPOSITORY / "include" / name for name in ("kestrelfft.h", "kestrelfft_cuda.h")]
C_TYPES = {
    ctypes.c_char: "char",
    ctypes.c_char_p: "const char *",
    ctypes.c_uint8: "uint8_t",
    ctypes.c_int32: "int32_t",
    ctypes.c_uint32: "uint32_t",
    ctypes.c_int64: "int64_t",
    ctypes.c_uint64: "uint64_t",
    ctypes.POINTER(_abi.ArrayDesc): "const kfft_array_desc *",
    ctypes.POINTER(_abi.Frames): "const kfft_frames *",
}


def c_name(struct):
    return "kfft" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), struct.__name__)


@pytest.fixture
def assert_true_in_c(tmp_path):
    def check(claims):
        assert claims
        source = tmp_path / "claims.c"
        source.write_text("".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims))
        run(os.environ.get("CC", "cc"), "-std=c11", "-fsyntax-only", "-include", HEADERS[1], source)

    return check


def test_constants(assert_true_in_c):
    constants = {name: value for name, value in vars(_abi).items() if name.isupper() and isinstance(value, int)}
    constants |= {f"ERROR_{status.name}" if status else "OK": status.value for status in kf.Status}
    assert_true_in_c([f"KFFT_{name} == {value}{'u' * (value > 2**31)}" for name, value in constants.items()])


@pytest.mark.parametrize("struct", [*_abi.Sized.__subclasses__(), _abi.ArrayDesc, _abi.Frames], ids=c_name)
def test_struct(struct, assert_true_in_c):
    is_sized = issubclass(struct, _abi.Sized)
    claims, end = [f"sizeof({c_name(struct)}) {'>=' if is_sized else '=='} {ctypes.sizeof(struct)}"], 0
    for name, ctype in (*(_abi.Sized._fields_ if is_sized else ()), *struct._fields_):
        field, member = getattr(struct, name), f"(({c_name(struct)} *)0)->{name}"
        assert field.offset == end, "padding would hide a field that the package does not know"
        end += field.size
        if name == "reserved":  # It stays 0, so the header may give it a name and a use.
            continue
        claims += [f"offsetof({c_name(struct)}, {name}) == {field.offset}", f"sizeof {member} == {field.size}"]
        if issubclass(ctype, ctypes.Array):
            member, ctype = f"{member}[0]", ctype._type_
        if ctype is not ctypes.c_void_p:
            claims.append(f"_Generic({member}, {C_TYPES[ctype]}: 1, default: 0)")
    assert end == ctypes.sizeof(struct) == getattr(struct(), "struct_size", end)
    assert_true_in_c(claims)


def pattern_of(ctype):
    if ctype in C_TYPES:
        return f"{C_TYPES[ctype]} "
    if ctype is ctypes.c_void_p:
        return r"((struct )?kfft_(device|pool|buffer|queue|plan)|void|char) \*"
    if issubclass(ctype, _abi.Sized):
        return f"(struct )?{c_name(ctype)} "
    return pattern_of(ctype._type_) + r"\*"


@pytest.mark.parametrize("name", _abi.PROTOTYPES)
def test_prototype(name):
    declared = re.search(rf"^kfft_status kfft_{name}\(([^)]*)\);", "".join(map(Path.read_text, HEADERS)), re.MULTILINE)[
        1
    ]
    for parameter, ctype in zip([] if declared == "void" else declared.split(","), _abi.PROTOTYPES[name], strict=True):
        assert re.fullmatch(rf"(const )?{pattern_of(ctype)}\w+", parameter.strip())
