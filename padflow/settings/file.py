"""Reading and writing `params.yaml`."""

import io
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, CommentedMap, CommentedSeq, YAMLError

from padflow.core.errors import PadflowError
from padflow.settings import Settings

COMMENT_COLUMN = 32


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
        return YAML(typ="rt" if keep_comments else "safe").load(content)
    except YAMLError as error:
        raise PadflowError(f"{origin} is not valid YAML: {error}") from None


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
        message = f"{problem['msg']}, not {problem['input']!r}."
    return ": ".join(part for part in (origin, where, message) if part)
