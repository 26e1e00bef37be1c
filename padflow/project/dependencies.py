"""What each stage reads besides the store and the settings, in a form that DVC can watch.

DVC sees no imported code, and it refuses to start a stage with an absent dependency, such as `data/` in an experiment's
temporary workspace. So a stage makes links to such things under `.padflow/`, and declares the links as outputs that DVC
only hashes. When what they lead to changes, or they are absent, DVC runs the stage.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from padflow.core import plugins, versions
from padflow.core.errors import PadflowError
from padflow.core.files import atomic, write_if_changed
from padflow.core.hub import revision_file
from padflow.core.keys import is_hidden
from padflow.core.project import FORGOTTEN, RECEIVED, Project
from padflow.models import load_model
from padflow.project.checks import plugins_in_use
from padflow.settings import Settings
from padflow.settings.file import parse_yaml
from padflow.sharing.forgotten import Forgotten
from padflow.stages.table import Stage, stages_of

VERSIONS_LINK = ".padflow/versions"
DATA_LINK = ".padflow/data"
PYAV_LINK = ".padflow/pyav"
CODE_LINKS = ".padflow/code"
CODE_NOTE = b"Links to the code that this stage uses, so that DVC sees when it changes.\n"


def deps_of(project: Project, settings: Settings, stage: Stage) -> list[str]:
    """The user's own files that the stage reads."""
    datasets, optional = [], ["plugins", *settings.model_files]
    if "datasets" in stage.plugins:
        folders, forgotten = dataset_folders(project, settings), Forgotten(project)
        links = (link.as_posix() for folder in folders for link in _links_in(project, folder))
        datasets = [folder.as_posix() for folder in folders if not _is_behind_data_link(project, folder)]
        datasets += [link for link in links if not forgotten.is_named_in(link, settings.datasets)]
        optional += [RECEIVED, FORGOTTEN]
    return [*datasets, *(path for path in optional if (project / path).exists())]


def links_of(project: Project, settings: Settings, stage: Stage) -> list[str]:
    """The links that the stage declares as outputs. The first stage owns `VERSIONS_LINK`; later ones depend on it."""
    folders = dataset_folders(project, settings) if "datasets" in stage.plugins else []
    links = {
        DATA_LINK: any(_is_behind_data_link(project, folder) for folder in folders),
        VERSIONS_LINK: stage == stages_of(settings)[0],
        PYAV_LINK: "variants" in stage.plugins,
        f"{CODE_LINKS}/{stage.name}": bool(stage.plugins),
    }
    return [name for name, is_needed in links.items() if is_needed]


def make_links(project: Project, settings: Settings) -> None:
    targets = {
        DATA_LINK: Path("../data"),
        VERSIONS_LINK: Path(versions.__file__).resolve(),
        PYAV_LINK: Path(str((av := find_spec("av")) and av.origin)).with_name("about.py"),
    }
    for stage in (stage for stage in stages_of(settings) if stage.plugins):
        write_if_changed(project / f"{CODE_LINKS}/{stage.name}/README", CODE_NOTE)
        with suppress(PadflowError):  # a plug-in that cannot be loaded stops a run, but must not stop `forget`
            code = _code(project, settings, stage)
            targets |= {f"{CODE_LINKS}/{stage.name}/{name}.source": file for name, file in code if file.exists()}
    for link in project.root.glob(f"{CODE_LINKS}/*/*.source"):
        if link.is_symlink() and link.relative_to(project.root).as_posix() not in targets:
            link.unlink()
    for link, target in ((project / name, target) for name, target in targets.items()):
        if (project.state_dir / target).exists() and not (link.is_symlink() and link.readlink() == target):
            with atomic(link) as draft:
                draft.symlink_to(target)


def dataset_folders(project: Project, settings: Settings) -> list[Path]:
    """Each dataset's folder, relative to the project if it is inside it."""
    folders = (Path(dataset.path) for dataset in settings.datasets.values())
    return list(dict.fromkeys(p.relative_to(project.root) if p.is_relative_to(project.root) else p for p in folders))


def _is_behind_data_link(project: Project, folder: Path) -> bool:
    """False if `data.dvc` has the videos in DVC's cache, from where an experiment can fetch them."""
    if not (folder.is_relative_to("data") and (data_dvc := project / "data.dvc").is_file()):
        return False
    outs = (parse_yaml(data_dvc.read_bytes(), data_dvc.name) or {}).get("outs", ())
    return any(out.get("cache") is False for out in outs)


def _links_in(project: Project, folder: Path) -> Iterator[Path]:
    """The links to folders, since DVC follows a link only when it is named."""
    for parent, children, _ in os.walk(project.root / folder):
        children[:] = sorted(name for name in children if not is_hidden(name))
        for link in (Path(parent, name) for name in children):
            if link.is_symlink() and not Path(parent).resolve().is_relative_to(link.resolve()):
                yield folder / link.relative_to(project.root / folder)


def _code(project: Project, settings: Settings, stage: Stage) -> Iterator[tuple[str, Path]]:
    """The files outside of `plugins/` that stand for the programs, plug-ins and backbones that the stage uses."""
    bitrate = settings.variants.bitrate
    if "variants" in stage.plugins and bitrate.encoder == "ffmpeg" and (program := shutil.which(bitrate.ffmpeg.binary)):
        yield "ffmpeg", Path(program).absolute()
    for kind, name in plugins_in_use(project, settings, stage.plugins):
        if code := plugins.code_of(plugins.find(kind, name, project.root)):
            yield from (item for item in code.files.items() if not item[1].is_relative_to(project / "plugins"))
        reads_weights = kind == "models" and not stage.per_video
        backbones = load_model(name, settings, project.root).backbones() if reads_weights else ()
        for backbone in (backbone for backbone in backbones if not backbone.is_local):
            yield backbone.source.replace("/", "--"), revision_file(backbone.source)
