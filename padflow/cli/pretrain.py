"""`padflow pretrain`: the training of `pretrained`, on any folder of portraits."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.options import AutoDetectorOption, BackboneOption
from padflow.core.errors import PadflowError

app = typer.Typer()

PAIRS = 6400


@app.command()
def pretrain(
    portraits: Annotated[Path, typer.Argument(metavar="PORTRAITS", help="A folder of photos, each of a live person.")],
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A new or empty folder for the weights.")],
    scenes: Annotated[Path | None, typer.Option(metavar="DIR", help="Photos without people, as backgrounds.")] = None,
    pairs: Annotated[int, typer.Option(min=8, metavar="N", help="Simulated pairs to learn from.")] = PAIRS,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Decides every random choice.")] = 0,
    backbone: BackboneOption = None,
    detector: AutoDetectorOption = "auto",
) -> None:
    """Train a detector like `pretrained`, from portraits and the simulator alone."""
    if destination.is_file() or any(destination.glob("*")):
        raise PadflowError(f"{destination} is not empty. Name a new or an empty folder.")
    from padflow.live.inputs import listed
    from padflow.models.vit import pretraining
    from padflow.models.vit.backbone import Transformer
    from padflow.project.progress_bar import progress_bar
    from padflow.settings.training import DINOV2

    def files_in(folder: Path) -> list[Path]:
        names = listed([str(folder)], frames=False, skipped=lambda _: None)
        if names == [str(folder)]:  # `listed` returns the argument itself for a file, or a folder with no media
            raise PadflowError(f"{folder} is not a folder with pictures.")
        return [Path(name) for name in names]

    transformer = Transformer(backbone or DINOV2, owner="pretrained")
    transformer.folder()  # fail now if the backbone is unavailable
    material = pretraining.read_material(files_in(portraits), files_in(scenes) if scenes else [], detector)
    destination.mkdir(parents=True, exist_ok=True)
    with progress_bar("pretrain"):
        pretraining.pretrain(material, destination, transformer, pairs=pairs, seed=seed)
    print(f"Use it with: padflow score {shlex.quote(str(destination.absolute()))} FILE...")
