"""Keys and seeds that depend on content alone, never on order, time or place."""

import hashlib
import json
from pathlib import Path

OWNER_LENGTH = 16
GROUP_MARK = ".stills"
"""ends the stem of a file that holds several stills of one subject, and is named after the first"""


def key_of(*parts: object) -> str:
    """A name for the result that these JSON values determine."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def seed_of(*parts: object) -> int:
    """A 32-bit seed from JSON values, usually the project's seed, a video's digest and a purpose."""
    return int(key_of(*parts)[:8], 16)


def owned_name(raw_digest: str, key: str) -> str:
    """The stem of a file made from one raw video. It starts with that video's digest, so `forget` can find it."""
    return f"{raw_digest[:OWNER_LENGTH]}_{key}"


def is_hidden(name: str) -> bool:
    """Whether a file or folder is one that systems leave behind, such as `._clip.mp4` or `.DS_Store`."""
    return name.startswith(".")


def digest_of(path: Path | bytes) -> str:
    """The SHA-256 of a file or of its content. For a folder of frames, a hash over its files' names and digests."""
    if isinstance(path, bytes):
        return hashlib.sha256(path).hexdigest()
    if path.is_dir():
        files = sorted(child for child in path.iterdir() if child.is_file() and not is_hidden(child.name))
        return hashlib.sha256(json.dumps([(file.name, digest_of(file)) for file in files]).encode()).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
