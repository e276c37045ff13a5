"""What docs/api.md promises. Running this file rewrites public_surface.txt, from which no line may go."""

import inspect
import json
import re
import tempfile
import typing
from pathlib import Path

import msgspec
import pytest

import memloft
from memloft import Memloft, results
from memloft.doors.rpc.methods import METHODS
from memloft.doors.rpc.server import Code
from support.outside import Served

PINNED = Path(__file__).with_name("public_surface.txt")
MANUAL = (Path(__file__).parents[1] / "docs/api.md").read_text("utf-8")
PARTS = ("notes", "memories", "rules", "config", "model", "backups", "key")
RESULTS = [name for name in dir(results) if not name.startswith("_")]
PROTOCOL = [name for name in METHODS if name not in ("tool", "command")]


def plain(annotation):
    """The same wherever a type is defined, and in every Python."""
    if isinstance(annotation, str):
        return annotation
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if isinstance(annotation, list):
        return f"[{', '.join(map(plain, annotation))}]"
    if origin is typing.Annotated:
        return plain(arguments[0])
    if origin is typing.Literal:
        return " | ".join(map(repr, arguments))
    if origin in (typing.Union, typing.get_origin(int | str)):
        return " | ".join(map(plain, arguments))
    if origin:
        return f"{origin.__name__}{plain(list(arguments))}"
    return {None: "None", type(None): "None", ...: "..."}.get(annotation) or annotation.__name__


def signature(function):
    if isinstance(function, property):
        return ""
    found = inspect.signature(function)
    parts = []
    for parameter in list(found.parameters.values())[1:]:
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in parts:
            parts.append("*")
        default = "..." if callable(parameter.default) else repr(parameter.default)
        optional = "" if parameter.default is parameter.empty else f" = {default}"
        parts.append(f"{parameter.name}: {plain(parameter.annotation)}{optional}")
    return f"({', '.join(parts)}) -> {plain(found.return_annotation)}"


def methods(loft):
    parts = {f"loft.{name}": getattr(loft, name) for name in PARTS}
    others = {"conversation": loft.conversation(), "recovery": memloft.Recovery()}
    for label, part in {"loft": loft, **others, **parts}.items():
        for name in dir(part):
            if not name.startswith("_") and not (part is loft and name in (*PARTS, "read_tables")):
                yield label, name, getattr(type(part), name)


def surface(loft):
    for name in memloft.__all__:
        yield f"memloft.{name}({getattr(memloft, name).__base__.__name__})"
    yield f"Memloft{signature(Memloft.__init__)}"
    for label, name, function in methods(loft):
        yield f"{label}.{name}{signature(function)}"
    for name in RESULTS:
        for field in msgspec.structs.fields(getattr(results, name)):
            in_json = "" if field.encode_name == field.name else f" ({field.encode_name})"
            yield f"{name}.{field.name}{in_json}: {plain(field.type)}"
    for name in PROTOCOL:
        fields = msgspec.structs.fields(METHODS[name][0])
        yield f"rpc {name}: {', '.join(sorted(field.encode_name + '?' * (not field.required) for field in fields))}"
    yield f"rpc errors: {', '.join(f'{code.name} {code.value}' for code in Code)}"


def test_the_public_names_and_signatures_are_the_pinned_ones(loft):
    assert list(surface(loft)) == PINNED.read_text("utf-8").splitlines()


def test_every_type_that_is_returned_can_be_imported(loft):
    annotations = [
        line.rpartition("-> " if "->" in line else ": ")[2] for line in surface(loft) if "." in line
    ]
    named = set(re.findall(r"\b[A-Z]\w+", " ".join(a for a in annotations if not a.startswith("memloft."))))
    assert named - {"None", "Any", "Iterator", "Path", "Conversation"} == set(RESULTS)


def test_the_manual_names_every_method_and_error_and_no_other(loft):
    rows = re.findall(r"^\| `(loft[.\w]*|conversation|recovery)` \| (.*) \|$", MANUAL, re.MULTILINE)
    documented = {(label, name) for label, names in rows for name in re.findall(r"`(\w+)`", names)}
    assert documented == {(label, name) for label, name, _ in methods(loft)}
    table = MANUAL.partition("### Methods")[2].partition("A hit is")[0]
    assert sorted(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == sorted(PROTOCOL)
    assert {int(code) for code in re.findall(r"^\| (-\d+) \|", MANUAL, re.MULTILINE)} == set(Code)


def test_the_manuals_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(example, {})


def shortened_like(shown, answer):
    if isinstance(shown, dict):
        return {key: shortened_like(value, answer[key]) for key, value in shown.items()}
    if isinstance(shown, list):
        return [shortened_like(*pair) for pair in zip(shown, answer, strict=True)]
    return answer


def test_the_manuals_requests_get_the_answers_shown(home):
    exchanges = re.findall(r"^--> (.*)\n<-- (.*)$", MANUAL, re.MULTILINE)
    assert exchanges
    with Served(home) as served:
        for request, shown in exchanges:
            assert shortened_like(json.loads(shown), served.send(request.encode())) == json.loads(shown)


def test_a_name_that_is_not_public_is_not_found():
    with pytest.raises(AttributeError, match="Engine"):
        _ = memloft.Engine


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Memloft(folder) as opened:
        PINNED.write_text("".join(f"{line}\n" for line in surface(opened)), "utf-8")
