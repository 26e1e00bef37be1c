"""Bringing the git and DVC files of a project that padflow 0.1 made up to date. Its store needs no change."""

import re

from padflow.core.files import edit
from padflow.core.project import SPLITS, STAGES, Project
from padflow.flows.display import say
from padflow.flows.git import git, git_root
from padflow.settings.file import read_document, yaml_text

SPLITS_IN_GIT = f"!/{SPLITS}".encode()
_OLD_HEADER = re.compile(r"\A# padflow keeps the `deps`.*?makes the stages stale\.\n", re.DOTALL)


def upgrade(project: Project, header: str, managed_deps: str) -> None:
    """That version kept the splits, and so the subjects' names, in git, where `forget` cannot reach them."""
    ignore, pipeline = project / ".gitignore", project / "dvc.yaml"
    lines = ignore.read_bytes().splitlines() if ignore.exists() else []
    if SPLITS_IN_GIT not in lines:
        return
    if pipeline.exists():
        document = read_document(pipeline)
        for stage in (stage for name, stage in document.get("stages", {}).items() if name in STAGES):
            # It kept no list of the dependencies that it had added. One that is absent would stop DVC either way.
            if absent := [dep for dep in stage.get("deps", ()) if "$" not in dep and not (project / dep).exists()]:
                stage.setdefault("meta", {managed_deps: absent})
            for out in stage.get("outs", ()):
                if isinstance(out, dict) and SPLITS in out:
                    out[SPLITS].pop("cache", None)
        edit(pipeline, _OLD_HEADER.sub(lambda _: header, yaml_text(document)).encode())
    if git_root(project.root):
        git(project.root, "rm", "--cached", "--force", "--quiet", "--ignore-unmatch", SPLITS)
    edit(ignore, b"".join(line + b"\n" for line in lines if line != SPLITS_IN_GIT))
    say(f"{SPLITS} names people, so DVC now versions it in place of git. Commit that change.")
