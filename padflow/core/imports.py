"""The source files that a module imports, read from its text so that imports inside functions count too."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path


def imported_files(name: str, file: Path, folders: Sequence[Path]) -> dict[str, Path]:
    """The module `name` in `file`, and all that it imports, directly or not, from the user's own code.

    The user's code is the module's package, `folders`, and any entry of `sys.path` where pip installs nothing.
    """
    top = name.partition(".")[0]
    package_folder = file.parents[name.count(".") + (file.stem == "__init__")]
    own = [folder for folder in (package_folder, *folders, *map(Path, sys.path)) if not is_installed(folder)]
    found, waiting = {name: file}, [name]
    while waiting:
        importer = waiting.pop()
        for module in _imports_of(importer, found[importer]):
            roots = [package_folder] if module.partition(".")[0] == top else own
            stems = [root.joinpath(*module.split(".")) for root in roots if module.partition(".")[0] != "padflow"]
            paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
            if module not in found and (path := next(filter(Path.is_file, paths), None)):
                found[module] = path.absolute()
                waiting.append(module)
    return found


def is_installed(path: Path) -> bool:
    """Whether the path belongs to Python itself or lies where pip installs."""
    places = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(path.absolute().is_relative_to(place) for place in places)


def _imports_of(name: str, file: Path) -> Iterator[str]:
    """Every dotted name that importing this module may load, with each one's parent packages."""
    names = [name]
    package = name.split(".")[: None if file.stem == "__init__" else -1]
    with suppress(SyntaxError, ValueError):  # the real import will report it
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                base = [*package[: len(package) + 1 - node.level if node.level else 0], node.module]
                names += [".".join(filter(None, [*base, alias.name])) for alias in node.names]
    for parts in (dotted.split(".") for dotted in names):
        yield from (".".join(parts[:length]) for length in range(1, len(parts) + 1))
