"""Taking results from DVC's cache, so that going back to an earlier setting or model computes nothing again.

padflow keeps no copy of its own for this. So `dvc gc` limits the disk use, and `forget` has nothing more to clear.
"""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from padflow.core.keys import digest_of
from padflow.project.dvc_lock import archived_locks
from padflow.stages.context import StageContext
from padflow.store.result_cache import CacheEntry, Result, read_entries
from padflow.store.written import WrittenFiles, recorded

VERSIONS_SEARCHED = 20


def restore_results(context: StageContext, keys: Iterable[str], dvc_cache: Path) -> int:
    """Put those of `keys` that a recent version of the stage had into the store, and return how many they are."""
    missing, written, restored = set(keys), WrittenFiles(context.project), 0
    for files in _recent_versions(context, dvc_cache):
        for key, entry in read_entries(Path(files[context.cache.receipts]), missing):
            if all(map(context.cache.covers, entry.files)) and _is_whole(entry, files):
                for name in entry.files:
                    if name.startswith("store/"):
                        with recorded(context.project, name) as draft:
                            shutil.copyfile(files[name], draft)
                    else:
                        written.write(name, Path(files[name]).read_bytes())
                context.cache.record(key, Result(entry.facts, list(entry.files), entry.error))
                missing.remove(key)
                restored += 1
        if not missing:
            break
    return restored


def _is_whole(entry: CacheEntry, files: Mapping[str, str]) -> bool:
    return not entry.needs_retry and all(
        name in files and Path(files[name]).is_file() and digest_of(Path(files[name])) == digest
        for name, digest in entry.files.items()
    )


def _recent_versions(context: StageContext, dvc_cache: Path) -> Iterator[dict[str, str]]:
    """For each recent version of the stage, a map from its files' paths in the project to those in DVC's cache."""

    def place(md5: str) -> str:
        return f"{dvc_cache}/{md5[:2]}/{md5[2:]}"

    seen: list[dict[str, str]] = []
    for lock in archived_locks(context.project):
        listed = json.loads(lock.read_bytes())["stages"].get(context.stage.name, {}).get("outs", ())
        outs = {out["path"]: out["md5"] for out in listed if "md5" in out and Path(place(out["md5"])).is_file()}
        if outs in seen:
            continue
        files = {path: place(md5) for path, md5 in outs.items()}
        for folder in (path for path, md5 in outs.items() if md5.endswith(".dir")):
            files |= {
                f"{folder}/{f['relpath']}": place(f["md5"]) for f in json.loads(Path(files.pop(folder)).read_bytes())
            }
        if context.cache.receipts in files:
            yield files
        seen.append(outs)
        if len(seen) == VERSIONS_SEARCHED:
            return
