"""What a package says about itself: a dataset card for people, and Croissant metadata for programs."""

import json
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from padflow.core.keys import digest_of
from padflow.core.records import ATTACK, RAW, SAMPLE_SUBJECT_PREFIX, SPLIT_NAMES
from padflow.core.templates import render_template
from padflow.core.versions import PACKAGE, STORE_FORMAT
from padflow.sharing import layout
from padflow.store import tables

RECORD_SETS = {"videos": tables.DECODED_VIDEOS, "folds": tables.FOLDS, "scores": layout.SCORE_TABLES[0]}
DATA_TYPES = {"int": "sc:Integer", "dou": "sc:Float", "flo": "sc:Float", "boo": "sc:Boolean"}

# The JSON-LD context that Croissant 1.0 prescribes.
_CROISSANT_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key md5 "
    "parentField path recordSet references regex repeated replace separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _CROISSANT_TERMS.split()},
}


def write_descriptions(package: Path, digests: Mapping[str, str], parts: Collection[str]) -> dict[str, str]:
    """Describe the files in `digests`, and return the digests of the two descriptions."""
    videos = tables.read_videos(package / tables.DECODED_VIDEOS)
    raw = [video for video in videos if video.variant == RAW]
    datasets = sorted({video.dataset for video in videos})
    values = {
        "datasets": datasets,
        "raw": len(raw),
        "subjects": len({(video.dataset, video.subject) for video in raw}),
        "real_attacks": sum(video.label == ATTACK for video in raw),
        "samples": any(video.subject.startswith(SAMPLE_SUBJECT_PREFIX) for video in raw),
        "kinds": sorted({(video.variant, video.label) for video in videos}, key=lambda kind: (kind[0] != RAW, kind)),
        "counts": Counter((video.variant, video.label, video.split) for video in videos if video.usable),
        "unusable": Counter(video.status for video in videos if not video.usable),
        "splits": SPLIT_NAMES,
        "parts": parts,
        "scores": layout.METRICS in digests,
        "version": PACKAGE,
        "store_format": STORE_FORMAT,
    }
    (package / layout.CARD).write_text(render_template("padflow.sharing", "card.md.jinja", values), encoding="utf-8")
    (package / layout.CROISSANT).write_text(json.dumps(_croissant(package, digests, datasets), indent=2) + "\n")
    return {name: digest_of(package / name) for name in (layout.CARD, layout.CROISSANT)}


def _croissant(package: Path, digests: Mapping[str, str], datasets: list[str]) -> dict[str, Any]:
    present = {name: path for name, path in RECORD_SETS.items() if path in digests}
    return {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": "padflow-" + "-".join(datasets),
        "description": f"Videos, splits and scores for face anti-spoofing, packaged by padflow. See {layout.CARD}.",
        "distribution": [
            {
                "@type": "cr:FileObject",
                "@id": path,
                "name": path,
                "contentUrl": path,
                "encodingFormat": "application/x-parquet",
                "sha256": digests[path],
            }
            for path in present.values()
        ],
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": name, "name": name, "field": _fields(name, package, path)}
            for name, path in present.items()
        ],
    }


def _fields(record_set: str, package: Path, path: str) -> list[dict[str, Any]]:
    return [
        {
            "@type": "cr:Field",
            "@id": f"{record_set}/{column.name.replace(' ', '_')}",
            "name": column.name,
            "dataType": DATA_TYPES.get(str(column.type)[:3], "sc:Text"),
            "source": {"fileObject": {"@id": path}, "extract": {"column": column.name}},
        }
        for column in pq.read_schema(package / path)
    ]
