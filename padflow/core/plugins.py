"""Finding datasets, variants, features and models by name.

A plug-in is one module with a `create` function: `padflow/<kind>/<name>.py`, a project's `plugins/<kind>/<name>.py`,
or what an installed package lists under the entry point group `padflow.<kind>`. Hyphens in a name are underscores in
the file's name. Code that plug-ins share lives in subpackages, which are never plug-ins.
"""

import importlib
import importlib.util
import pkgutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Literal

from padflow.core.errors import PadflowError, suggest
from padflow.core.keys import digest_of, key_of

Kind = Literal["datasets", "variants", "features", "models"]


def split_option(name: str) -> tuple[str, str]:
    """`summary-gru@mean` is the plug-in `summary-gru` with the option `mean`."""
    plugin, _, option = name.partition("@")
    return plugin, option


def built_in(kind: Kind) -> list[str]:
    return _names_in(Path(__file__).parents[1] / kind)


@cache
def find(kind: Kind, name: str, project_root: Path | None = None) -> ModuleType:
    """The module of the plug-in `name`, which may carry an `@option`."""
    name = split_option(name)[0]
    stem = name.replace("-", "_")
    if name in built_in(kind):
        return importlib.import_module(f"padflow.{kind}.{stem}")
    local = _names_in(project_root / "plugins" / kind) if project_root else []
    if project_root and name in local:
        return _import_file(project_root / "plugins" / kind / f"{stem}.py")
    installed = entry_points(group=f"padflow.{kind}")
    if name in installed.names:
        return importlib.import_module(installed[name].module)
    hint = suggest(name, [*built_in(kind), *local, *installed.names])
    raise PadflowError(f'"{name}" is not one of the {kind}. {hint}')


def code_key(module: ModuleType) -> str:
    """What stands for an outside plug-in's version in a key: the digest of its file. Empty for built-in ones."""
    return "" if module.__name__.startswith("padflow.") else digest_of(Path(str(module.__file__)))


def _names_in(folder: Path) -> list[str]:
    modules = pkgutil.iter_modules([str(folder)])
    return [m.name.replace("_", "-") for m in modules if not m.ispkg and not m.name.startswith("_")]


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"padflow_plugin_{key_of(str(path))}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
