"""The files that describe a project to DVC and git, kept in step with its settings."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

from padflow.core.files import edit
from padflow.core.project import MAIN_METRICS, PLOTS, Out, Project
from padflow.project.dependencies import DATA_LINK, VERSIONS_LINK, dataset_folders, deps_of, links_of, make_links
from padflow.project.dvc_lock import archive_lock, path_of
from padflow.project.handoff_records import back_up_handoff_records
from padflow.project.upgrade import upgrade
from padflow.settings import Settings
from padflow.settings.file import document_of, read_document, write_document, yaml_text
from padflow.sharing.forgotten import Forgotten
from padflow.stages.table import STAGES, stages_of

MANAGED_DEPS = "padflow_deps"
ALWAYS = "always_changed"

HEADER = """\
# padflow adds the `deps` and `params` that its stages need, sets `always_changed`, and leaves the rest alone.
# `dvc push` uploads faces and names: the features are summaries and head crops, which show faces, and the tables
# name the subjects. Give the remote the same protection as the videos.
# persist: true   the store, not DVC, decides which video is recomputed
# push: false     variant videos, thumbnails and the gallery stay on this machine
# .padflow/       links to data/ and to installed code. DVC only hashes them, and runs the stage when they change.
"""
DATA_DVC = """\
# cache: false makes DVC record the raw videos' hash, but never copy, upload or remove them.
outs:
- path: data
  cache: false
  hash: md5
"""
OUTS = [out for stage in STAGES.values() for out in stage.outs]
GIT_IGNORED = (
    *("__pycache__/", "/.padflow/", "/store/*", "/reports/*", "!/reports/.gitkeep"),
    *(f"!/{out.path}" for out in OUTS if out.kept_by == "git"),
)
PLOT_AXES = {
    "roc": {"x": "attacks_accepted", "y": "bona_fide_accepted"},
    "bitrate": {"x": "achieved_kbps", "y": "auc"},
    "training": {"x": "step", "y": "dev_loss"},
}


def sync(project: Project, settings: Settings) -> dict[str, Any]:
    """Bring the project's own files in step with its settings and with what is installed. Return its `pipeline`."""
    path, wanted = project / "dvc.yaml", pipeline(project, settings)
    upgrade(project, wanted["stages"], HEADER, MANAGED_DEPS)
    make_links(project, settings)
    archive_lock(project)
    back_up_handoff_records(project)
    Forgotten(project).upgrade()
    _add_missing_settings(project, settings)
    _add_lines(project / ".gitignore", GIT_IGNORED)
    _ignore_datasets(project, settings)
    _add_lines(project / ".dvcignore", dvc_ignored())

    if not path.exists():
        edit(path, (HEADER + yaml_text(wanted)).encode())
    document = read_document(path)
    stages = {name: stage for name, stage in document.get("stages", {}).items() if name in wanted["stages"]}
    before = deepcopy(stages)
    for name, stage in stages.items():
        _merge_stage(stage, wanted["stages"][name])
    if stages != before:
        write_document(path, document)
    return wanted


def pipeline(project: Project, settings: Settings) -> dict[str, Any]:
    """The content of a new `dvc.yaml`."""
    stages: dict[str, Any] = {}
    for stage in stages_of(settings):
        deps, links = deps_of(project, settings, stage), links_of(project, settings, stage)
        outs = [*(out for out in stage.outs if out.kept_by != "nobody"), *(Out(link, kept_by="git") for link in links)]
        entry = {
            "cmd": f"padflow {stage.name}",
            "deps": [*stage.deps, *([] if VERSIONS_LINK in links else [VERSIONS_LINK]), *deps],
            "params": list(stage.params),
            "outs": [_out(out) for out in outs if out.path != MAIN_METRICS],
            "metrics": [_out(out) for out in outs if out.path == MAIN_METRICS],
            "meta": deps and {MANAGED_DEPS: deps},
        }
        stages[stage.name] = {key: value for key, value in entry.items() if value}
    plots = [{f"{PLOTS}/{name}.csv": {"template": "scatter", **axes}} for name, axes in PLOT_AXES.items()]
    return {"stages": stages, "plots": plots}


def dvc_ignored() -> Iterator[str]:
    """The lines of `.dvcignore`. They keep the user's files in padflow's folders out of DVC's cache and remotes."""
    yield from ("__pycache__", ".draft-*", ".DS_Store", "._*")
    for out in (out for out in OUTS if out.patterns):
        yield f"/{out.path}/**/*"
        if any("/" in pattern for pattern in out.patterns):
            yield f"!/{out.path}/**/*/"
        yield from (f"!/{out.path}/{pattern}" for pattern in out.patterns)


def mark_for_retry(project: Project, name: str, needs_retry: bool) -> None:
    """Set `always_changed` on a stage with jobs to retry, which DVC would otherwise count as done."""
    document = read_document(path := project / "dvc.yaml")
    if (stage := document.get("stages", {}).get(name)) and stage.get(ALWAYS, False) != needs_retry:
        if needs_retry:
            stage[ALWAYS] = True
        else:
            del stage[ALWAYS]
        write_document(path, document)


def _out(out: Out) -> dict[str, dict[str, bool]]:
    options = {"git": {"cache": False}, "dvc, not pushed": {"push": False}}.get(out.kept_by, {})
    return {out.path: {"persist": True, **options}}


def _merge_stage(stage: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Add what the stage lacks, and drop what padflow added and no longer needs. `meta` lists those `deps`."""
    meta = stage.get("meta", {})
    added = {*(meta.get(MANAGED_DEPS, ()) if isinstance(meta, dict) else ()), DATA_LINK, VERSIONS_LINK}
    for key in ("deps", "params", "outs", "metrics"):
        present, needed = stage.get(key) or [], {path_of(item): item for item in wanted.get(key, ())}
        for item in [item for item in present if path_of(item) in added - needed.keys()]:
            present.remove(item)
        present.extend(item for name, item in needed.items() if name not in map(path_of, present))
        if present:
            stage[key] = present
        else:
            stage.pop(key, None)
    if isinstance(meta, dict) and (MANAGED_DEPS in meta or "meta" in wanted):
        stage.setdefault("meta", meta)[MANAGED_DEPS] = wanted.get("meta", {}).get(MANAGED_DEPS, [])


def _ignore_datasets(project: Project, settings: Settings) -> None:
    """Keep the videos out of git. A folder with `.dvc` files is left to DVC, since git must see those."""
    ignore = project / ".gitignore"
    for folder in dict.fromkeys([Path("data"), *dataset_folders(project, settings)]):
        line = "/" + re.sub(r"([][*?\\])", r"\\\1", folder.as_posix()) + "/"  # or git would read it as a pattern
        if folder.is_absolute() or ".." in folder.parts or line.encode() in ignore.read_bytes().splitlines():
            continue
        if not any((project.root / folder).rglob("*.dvc")):
            _add_lines(ignore, [line])


def _add_missing_settings(project: Project, settings: Settings) -> None:
    """DVC refuses a stage whose parameters are not in the file, so write out the defaults that were left out."""
    document = read_document(project.params)
    missing = [name for name in Settings.model_fields if name not in document and name != "execution"]
    if missing or "detector" not in (document["features"] or {}):
        defaults = document_of(settings)
        document.update({name: defaults[name] for name in missing})
        document["features"] = document["features"] or defaults["features"]
        document["features"].setdefault("detector", settings.features.detector)
        write_document(project.params, document)


def _add_lines(path: Path, lines: Iterable[str]) -> None:
    content = path.read_bytes() if path.exists() else b""
    present = content.splitlines()
    if missing := [line for line in dict.fromkeys(map(str.encode, lines)) if line not in present]:
        start = content if content.endswith(b"\n") or not content else content + b"\n"
        edit(path, start + b"".join(line + b"\n" for line in missing))
