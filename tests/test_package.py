import ast
import inspect
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import music21_pulse

ROOT = Path(music21_pulse.__file__).parent
LAYERS = [
    *("_kernels", "errors", "settings", "texture", "melody", "sequences", "output", "parallel"),
    *("reading", "engraving", "targets", "viewpoints", "learning", "models"),
    *("tables", "classification", "plugin", "evaluation", "plots", "pages", "cli"),
    *("__init__", "__main__"),
]
WITH_MUSIC21 = ("reading", "engraving", "plugin")
SOURCES = sorted(path.relative_to(ROOT) for path in ROOT.rglob("*.py"))


def imports(path):
    """Yield the modules that a file imports when it runs, not those for type checkers."""
    tree = ast.parse((ROOT / path).read_text(encoding="utf-8"))
    run = [n for n in tree.body if not (isinstance(n, ast.If) and "TYPE_" in ast.unparse(n.test))]
    for node in (node for statement in run for node in ast.walk(statement)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    for path in SOURCES:
        layer = Path(path.parts[0]).stem
        for top, *rest in (name.split(".") for name in imports(path)):
            if top == "music21_pulse":
                assert LAYERS.index(rest[0]) <= LAYERS.index(layer), f"{path} imports {rest}"
            assert top != "music21" or layer in WITH_MUSIC21, f"{path} imports music21"


def test_every_signature_can_be_inspected():
    """That evaluates annotations, so names for type checkers alone need ``from __future__``."""
    signatures = []
    for path in SOURCES:
        if path.stem != "__main__":
            name = ".".join([ROOT.name, *path.with_suffix("").parts]).removesuffix(".__init__")
            found = list(vars(import_module(name)).values())
            classes = [item for item in found if inspect.isclass(item) and item.__module__ == name]
            found += [member for item in classes for member in vars(item).values()]
            own = [item for item in found if inspect.isfunction(item) and item.__module__ == name]
            signatures += map(inspect.signature, own)
    assert len(signatures) > len(SOURCES)


@pytest.mark.parametrize("code", ["", "pulse.load().predict_proba('bach/bwv66.6')"])
def test_slow_libraries_wait_until_they_are_needed(code):
    slow = {"pandas", "scipy", "sklearn", "skopt", "matplotlib", "verovio", "jinja2"}
    script = f"import sys, music21_pulse as pulse\n{code}\nprint({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_clone_without_kernels_says_what_to_do(tmp_path):
    shutil.copytree(ROOT, tmp_path / ROOT.name, ignore=shutil.ignore_patterns("*.so", "*.pyd"))
    command = [sys.executable, "-c", "import music21_pulse"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "pip install -e ." in done.stderr
