"""Ready-made settings for the experiments of the two papers, and for OULU-NPU's four protocols."""

import json
from pathlib import PurePath
from typing import Any

from padflow.core.errors import PadflowError, suggest

_SETS = {"o": "oulu-npu", "c": "casia-fasd", "i": "replay-attack", "m": "msu-mfsd"}
_LEAVE_ONE_OUT = ("oci-m", "omi-c", "ocm-i", "icm-o")
_LIMITED_SOURCES = ("mi-c", "mi-o")
_FOLDER_DATASETS = ("smfmvd", "own")

# These datasets have real attacks, and the first paper has no bitrate study, so no variants are made.
_FIRST_PAPER = {"models": ["summary-gru"], "variants.replay.per_video": 0, "variants.bitrate.kbps": []}
_SECOND_PAPER = {"models": ["em", "sf", "cf", "df", "lbp", "lbp-top", "sbp", "sbp-top"]}


def _cross(name: str) -> dict[str, Any]:
    """For example, `oci-m` trains on O, C and I, except for their dev subjects, and tests on all of M."""
    sources, target = name.split("-")
    datasets = [_SETS[letter] for letter in sources]
    return {"kind": "cross", "datasets": datasets, "targets": [_SETS.get(target, target)], "source_test": "train"}


_OWN = {"own": {"kind": "auto", "datasets": ["own"]}}
_PUBLIC = {
    f"own-{target}": {"kind": "cross", "datasets": ["own"], "targets": [target], "test_attacks": ["replay"]}
    for target in ("replay-mobile", "casia-fasd")
}
_OULU = {f"oulu-{n}": {"kind": "official", "datasets": ["oulu-npu"], "official": n} for n in "1234"}

# name -> (protocols, other settings)
_EXPERIMENTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    **{name: ({name: _cross(name)}, _FIRST_PAPER) for name in (*_LEAVE_ONE_OUT, *_LIMITED_SOURCES, "omic-smfmvd")},
    "leave-one-out": ({name: _cross(name) for name in _LEAVE_ONE_OUT}, _FIRST_PAPER),
    "limited-sources": ({name: _cross(name) for name in _LIMITED_SOURCES}, _FIRST_PAPER),
    "smfmvd": ({"smfmvd": {"kind": "auto", "datasets": ["smfmvd"]}}, _FIRST_PAPER),
    "oulu-npu": (_OULU, _FIRST_PAPER),
    "own": (_OWN, _SECOND_PAPER),
    "own-public": (
        _OWN | _PUBLIC,
        _SECOND_PAPER | {f"datasets.{name}.boxes": "dataset" for name in ("replay-mobile", "casia-fasd")},
    ),
}


def names() -> list[str]:
    return list(_EXPERIMENTS)


def assignments(name: str, data: str = "data") -> list[str]:
    """`KEY=VALUE` settings that replace the default dataset and protocol. Each dataset is `<data>/<its name>`."""
    if name.lower() not in _EXPERIMENTS:
        raise PadflowError(f'There is no experiment "{name}". {suggest(name, _EXPERIMENTS)}')
    protocols, others = _EXPERIMENTS[name.lower()]
    used = sorted({d for protocol in protocols.values() for d in protocol["datasets"] + protocol.get("targets", [])})
    datasets = {
        d: {"kind": "folder" if d in _FOLDER_DATASETS else d, "path": PurePath(data, d).as_posix()} for d in used
    }
    settings = {"datasets": datasets, "protocols": protocols, **others}
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items()]
