"""The settings as the report shows them.

Text that the user typed can name a person or a file, so it is withheld unless this module lists its setting. A new
setting is therefore private until it is added here.
"""

import re
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from ruamel.yaml import YAML
from ruamel.yaml.compat import StringIO

from padflow.media.faces import AUTO, HUB, YUFACE
from padflow.report.private_names import PrivateNames
from padflow.settings import Settings
from padflow.settings.section import Section

WITHHELD = "(withheld)"

# Keys have * in place of a name that the user chose. These hold names of datasets, protocols, attack types or code.
_SHOWN = {
    "datasets",
    "datasets.*.kind",
    "protocols",
    *(f"protocols.*.{key}" for key in ("datasets", "targets", "official", "test_attacks", "train_attacks")),
    "variants.extra",
    "variants.bitrate.ffmpeg.codec",
    "features.extra",
    "models",
    "external",
}
_SHOWN_UNLESS_A_NAME = {"variants.replay.devices", "variants.replay.own_devices"}
# Any other value of these settings is a path.
_SHOWN_IF_MATCHING = {
    "features.detector": f"{AUTO}|{YUFACE}|{HUB}",
    "training.summary_gru.backbone": r"timm/[\w.-]+",
    "training.finetune.backbone": r"timm/[\w.-]+",
    "training.robust.backbone": r"timm/[\w.-]+",
    "training.pretrained.backbone": r"timm/[\w.-]+",
}


def shown_settings(settings: Settings, names: PrivateNames) -> dict[str, Any]:
    """The settings as JSON values, without `execution`, which changes no result."""
    return {key: value for key, value in _section(settings, "", names).items() if key != "execution"}


def settings_text(shown: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(shown, text)
    return text.getvalue()


def _section(section: Section, prefix: str, names: PrivateNames) -> dict[str, Any]:
    fields = type(section).model_fields
    return {name: _value(getattr(section, name), prefix + name, field, names) for name, field in fields.items()}


def _value(value: Any, key: str, field: FieldInfo, names: PrivateNames) -> Any:
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Section):
        return _section(value, f"{key}.", names)
    if isinstance(value, tuple | list):
        return [_value(item, key, field, names) for item in value]
    if isinstance(value, str):
        return value if _is_shown(value, key, field, names) else WITHHELD
    if isinstance(value, dict) and all(isinstance(item, Section) for item in value.values()):
        return {
            name if _is_shown(name, key, field, names) else f"{WITHHELD} {number}": _section(item, f"{key}.*.", names)
            for number, (name, item) in enumerate(value.items(), 1)
        }
    return WITHHELD


def _is_shown(text: str, key: str, field: FieldInfo, names: PrivateNames) -> bool:
    if key in _SHOWN or text == field.default or text in _choices(field.annotation):
        return True
    if key in _SHOWN_UNLESS_A_NAME:
        return not names.occur_in(text)
    return key in _SHOWN_IF_MATCHING and bool(re.fullmatch(_SHOWN_IF_MATCHING[key], text))


def _choices(annotation: Any) -> list[Any]:
    """The words that the schema itself offers for a setting."""
    parts = get_args(annotation)
    return list(parts) if get_origin(annotation) is Literal else [word for part in parts for word in _choices(part)]
