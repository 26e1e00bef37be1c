"""Finding datasets, variants, features and models by name, and tracking the source of outside plug-ins.

A plug-in is one module with a `create` function: `padflow/<kind>/<name>.py`, a project's `plugins/<kind>/<name>.py`,
or what an installed package lists under the entry point group `padflow.<kind>`. Hyphens in a name are underscores in
the file's name. Code that plug-ins share lives in subpackages, which are never plug-ins.
"""

import importlib
import importlib.util
import pkgutil
import py_compile
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Literal

from padflow.core.errors import PadflowError, suggest
from padflow.core.imports import imported_files, is_installed
from padflow.core.keys import digest_of, key_of

Kind = Literal["datasets", "variants", "features", "models"]


@dataclass(frozen=True)
class Code:
    """The source of an outside plug-in, as it was when this process loaded it."""

    plugin: str
    """`kind/name`"""
    files: Mapping[str, Path]
    """by module name: its own file first, then the helper modules that it imports"""
    digests: Mapping[Path, str]

    @property
    def key(self) -> str:
        own, *helpers = self.digests.values()
        return key_of(own, sorted(helpers)) if helpers else own

    def has_changed(self) -> bool:
        return any(not path.is_file() or digest_of(path) != digest for path, digest in self.digests.items())


_loaded: dict[str, Code] = {}
"""by the name of the plug-in's module"""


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
    folders = [project_root / "plugins" / kind, project_root / "plugins", project_root] if project_root else []
    local = _names_in(folders[0]) if folders else []
    if name in local:
        file = folders[0] / f"{stem}.py"
        return _load(f"{kind}/{name}", f"padflow_plugin_{key_of(str(file))}", file, folders)
    installed = entry_points(group=f"padflow.{kind}")
    if name in installed.names and (spec := importlib.util.find_spec(installed[name].module)) and spec.origin:
        return _load(f"{kind}/{name}", spec.name, Path(spec.origin), [])
    hint = suggest(name, [*built_in(kind), *local, *installed.names])
    raise PadflowError(f'"{name}" is not one of the {kind}. {hint}')


def code_of(module: ModuleType) -> Code | None:
    """None for a built-in plug-in, whose versions are in `padflow.core.versions`."""
    return _loaded.get(module.__name__)


def loaded_code() -> list[Code]:
    return list(_loaded.values())


def reload_changed() -> None:
    """Forget the plug-ins that have been edited since they were loaded, so that `find` loads them again."""
    find.cache_clear()
    importlib.invalidate_caches()
    for name in [name for name, code in _loaded.items() if code.has_changed()]:
        for module in _loaded.pop(name).files:
            sys.modules.pop(module, None)


def culprit(error: BaseException) -> str | None:
    """The outside plug-in whose code the error passed through."""
    files = [Path(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__)]
    return next((code.plugin for file in files for code in loaded_code() if file == next(iter(code.digests))), None)


def describe_error(error: BaseException) -> str:
    plugin, text = culprit(error), f"{type(error).__name__}: {error}"
    return f"the plug-in {plugin} raised {text}" if plugin else text


def _names_in(folder: Path) -> list[str]:
    modules = pkgutil.iter_modules([str(folder)])
    return [m.name.replace("_", "-") for m in modules if not m.ispkg and not m.name.startswith("_")]


def _load(plugin: str, name: str, file: Path, folders: list[Path]) -> ModuleType:
    """`folders` are the project's `plugins/<kind>`, `plugins` and root. An installed plug-in has none."""
    if name in _loaded and name in sys.modules:
        return sys.modules[name]
    below = [path for path in folders[1].rglob("*") if path.is_dir()] if folders else []
    for module, path in _register(plugin, name, imported_files(name, file, [*folders, *below])).items():
        if any(map(path.is_relative_to, folders[:2])):  # another project may have had a helper of that name
            sys.modules.pop(module, None)
        if not is_installed(path) and not sys.dont_write_bytecode:
            # Python's usual check of compiled code misses an edit that keeps the size within the same second.
            with suppress(OSError):
                py_compile.compile(str(path), quiet=2, invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH)
    try:
        loaded = _import_file(name, file) if folders else importlib.import_module(name)
    except Exception as error:
        sys.modules.pop(name, None)
        raise PadflowError(f"The plug-in {plugin} cannot be imported: {type(error).__name__}: {error}") from error
    _register(plugin, name, imported_files(name, file, [*folders, *below]))  # it may have added to `sys.path`
    return loaded


def _register(plugin: str, name: str, files: dict[str, Path]) -> dict[str, Path]:
    _loaded[name] = Code(plugin, files, {path: digest_of(path) for path in files.values()})
    return files


def _import_file(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
