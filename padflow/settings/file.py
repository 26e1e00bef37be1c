"""Reading and writing `params.yaml`."""

import io
import math
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent, ScalarEvent

from padflow.core.errors import PadflowError
from padflow.core.files import edit
from padflow.settings import Settings

COMMENT_COLUMN = 32
MOST_ALIASED_CHARACTERS = 200_000
MOST_QUOTED_CHARACTERS = 200


def load_settings(path: Path) -> Settings:
    return validate(parse_yaml(path.read_bytes(), path.name), path.name)


def validate(document: Any, origin: str) -> Settings:
    try:
        return Settings.model_validate(document)
    except ValidationError as error:
        raise PadflowError("\n".join(_describe(problem, origin) for problem in error.errors())) from None


def parse_yaml(content: bytes | str, origin: str, *, keep_comments: bool = False) -> Any:
    """YAML 1.2, as DVC reads it."""
    try:
        _refuse_alias_expansion(content, origin)
        return YAML(typ="rt" if keep_comments else "safe").load(content)
    except YAMLError as error:
        raise PadflowError(f"{origin} is not valid YAML: {error}") from None
    except RecursionError:
        raise PadflowError(f"{origin} is nested too deeply to be read. Flatten it.") from None


def with_overrides(settings: Settings, assignments: Iterable[str]) -> Settings:
    """Apply `dotted.key=YAML value` assignments, in order."""
    document = settings.recipe()
    for assignment in assignments:
        dotted, equals, value = assignment.partition("=")
        if not equals:
            raise PadflowError(f'--set "{assignment}" has no value. Write KEY=VALUE, such as ingest.max_seconds=3.')
        *parents, last = dotted.strip().split(".")
        section = document
        for parent in parents:
            section = section.setdefault(parent, {})
            if not isinstance(section, dict):
                raise PadflowError(f'--set "{assignment}": "{parent}" is a single setting, with no keys under it.')
        section[last] = parse_yaml(value, f'--set "{assignment}"')
    return validate(document, "--set")


def render(settings: Settings) -> str:
    """The text of `params.yaml`, with every key written out so that `dvc exp run -S` can change it."""
    return yaml_text(document_of(settings))


def document_of(settings: Settings) -> CommentedMap:
    return _commented(settings, settings.recipe())


def read_document(path: Path) -> CommentedMap:
    """A YAML file with its comments, to be changed and written back."""
    return parse_yaml(path.read_bytes(), path.name, keep_comments=True) or CommentedMap()


def write_document(path: Path, document: CommentedMap) -> None:
    edit(path, yaml_text(document).encode())


def yaml_text(document: Any) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1000
    yaml.representer.add_representer(type(None), lambda r, _: r.represent_scalar("tag:yaml.org,2002:null", "null"))
    yaml.dump(document, text)
    return text.getvalue()


def without_paths(value: Any) -> Any:
    """Settings as JSON values, with each absolute path cut to its last name, for what leaves this machine."""
    if isinstance(value, dict):
        return {key: without_paths(item) for key, item in value.items()}
    if isinstance(value, str) and (value.startswith(("/", "~")) or PureWindowsPath(value).is_absolute()):
        return PureWindowsPath(value).name  # it splits at both kinds of slash
    return value


def _refuse_alias_expansion(content: bytes | str, origin: str) -> None:
    """A few lines of aliases to aliases can stand for billions of values. This counts them without making them."""
    if ("*" if isinstance(content, str) else b"*") not in content:  # type: ignore[operator]
        return
    sizes: dict[str, float] = {}
    unfinished: list[tuple[str, float]] = []
    total = added = 0.0
    for event in YAML(typ="safe", pure=True).parse(content):
        if isinstance(event, AliasEvent):
            total, added = total + (size := sizes.get(event.anchor, 0)), added + size
            if added > MOST_ALIASED_CHARACTERS:
                raise PadflowError(
                    f"{origin} line {event.start_mark.line + 1}: its aliases expand to more than "
                    f"{MOST_ALIASED_CHARACTERS:,} characters, or refer to themselves. Write the values out."
                )
        elif isinstance(event, ScalarEvent):
            total += (size := len(event.value) + 1)
            sizes[event.anchor] = size
        elif isinstance(event, CollectionStartEvent):
            unfinished.append((event.anchor, total))
            sizes[event.anchor], total = math.inf, total + 1
        elif isinstance(event, CollectionEndEvent):
            anchor, start = unfinished.pop()
            sizes[anchor] = total - start


def _commented(value: Any, plain: Any) -> Any:
    if isinstance(plain, list):
        sequence = CommentedSeq(plain)
        sequence.fa.set_flow_style()
        return sequence
    if not isinstance(plain, dict):
        return plain
    children = dict(value)
    mapping = CommentedMap({key: _commented(children.get(key, item), item) for key, item in plain.items()})
    for key, field in type(value).model_fields.items() if isinstance(value, BaseModel) else ():
        if field.description and key in mapping:
            mapping.yaml_add_eol_comment(" ".join(field.description.split()), key, column=COMMENT_COLUMN)
    return mapping


def _describe(problem: Any, origin: str) -> str:
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "tuple_type":
        message = f"{problem['input']!r} should be a list, such as [{problem['input'] or ''}]."
    else:
        message = f"{problem['msg']}, not {repr(problem['input'])[:MOST_QUOTED_CHARACTERS]}."
    return ": ".join(part for part in (origin, where, message) if part)
