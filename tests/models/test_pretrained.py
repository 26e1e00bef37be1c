"""The detector that comes with padflow, and the command that trains one like it."""

import csv
import io
import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
import torch

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.project import REPORT_PAGE
from padflow.evaluation.results import THRESHOLDS, VIDEO_SCORES
from padflow.live.bundle import open_bundle
from padflow.live.export import export
from padflow.live.pretrained import find_pretrained
from padflow.live.verdict import judge
from padflow.media.pictures import save_picture
from padflow.models import WEIGHTS, load_model
from padflow.models.serving.evidence import REAL_AUC
from padflow.models.vit.adapter import CARD, FACTS, SHIPPED, Adapter
from padflow.models.vit.cues import VIEW_SHARES
from padflow.models.vit.network import Head, Pooled
from padflow.settings import Settings
from padflow.store.reader import Store
from tests.features.scenes import scene
from tests.models.test_robust import EVERYTHING, add_people
from tests.pins import assert_pinned
from tests.projects import call, digests, once, padflow
from tests.stages import make_project, run_stages
from tests.stores import tiny_transformer


def table_in(printed):
    return list(csv.DictReader(io.StringIO(printed[printed.index("path,score") :])))


def test_it_tells_real_photographs_of_attacks_from_a_live_face_with_no_project(shared, tmp_path):
    labels = pd.read_csv(shared / "data/recaptures/labels.csv").drop_duplicates("path", keep=False)
    (tmp_path / "params.yaml").write_text("of_another_tool: 1")
    said = padflow("score", "pretrained", *(shared / "data/recaptures" / path for path in labels.path), cwd=tmp_path)
    assert [row["verdict"] for row in table_in(said)[: len(labels)]] == labels.label.tolist()
    assert set(labels.label) == {"attack", "bona_fide"}
    assert "pretrained was trained on simulated attacks alone" in said
    assert list(tmp_path.iterdir()) == [tmp_path / "params.yaml"]


def test_its_bundle_scores_alike_and_carries_its_card(shared, tmp_path):
    model, photos = find_pretrained(), sorted((shared / "data/recaptures").glob("*.jpg"))[:2]
    export(model, tmp_path / "bundle")
    ours, theirs = (
        [judge(own, photo) for photo in photos] for own in (model.scorer(), open_bundle(tmp_path / "bundle"))
    )
    assert [own.score for own in ours] == pytest.approx([own.score for own in theirs], abs=1e-3)
    assert [own.verdict for own in ours] == [own.verdict for own in theirs]
    assert sum(path.stat().st_size for path in (tmp_path / "bundle").iterdir()) < 30e6
    assert (tmp_path / "bundle" / CARD).read_text() == (SHIPPED / CARD).read_text()
    assert str(SHIPPED) not in (tmp_path / "bundle/bundle.json").read_text()


def test_the_quantised_network_follows_the_one_that_was_trained():
    model = find_pretrained().model()
    pictures = np.array(find_pretrained().pictures(2))
    exact = Pooled(model.backbone.folder(), SHIPPED)(torch.from_numpy(pictures))
    cues = Head.read(SHIPPED).cues(exact).detach()
    expected = torch.sigmoid(-(cues * torch.tensor(VIEW_SHARES)).sum(1).logsumexp(1) / 2).numpy()
    assert model.load(SHIPPED)(exact.numpy()[:, None]) == pytest.approx(expected, abs=1e-5)
    assert model.load_whole(SHIPPED)(pictures[:, None]) == pytest.approx(expected, abs=0.05)


def test_once_built_it_needs_no_torch():
    find_pretrained().build()
    call(sys.executable, "-c", "import sys, padflow; padflow.Detector(); assert 'torch' not in sys.modules")


def test_its_weights_are_small_and_its_card_credits_every_source(shared):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 5e6
    card = " ".join((SHIPPED / CARD).read_text().split())
    assert [credit for credit in set(pd.read_csv(shared / "data/open/index.csv").credit) if credit not in card] == []
    assert str(Adapter(SHIPPED).facts.threshold) in card


def test_its_weights_are_pinned_to_the_robust_version():
    """DVC sees new weights only through that number."""
    assert_pinned("robust", Adapter(SHIPPED).digest[:16], {3: "f4ead8a7c6081287"})


def test_every_built_in_model_has_a_figure_on_real_attacks():
    assert set(REAL_AUC) == set(plugins.built_in("models")) - {"finetune"}  # which depends on its backbone
    manual = (SHIPPED.parents[3] / "docs/real-attacks.md").read_text()
    assert [name for name, auc in REAL_AUC.items() if auc < 0.9 and f"| `{name}` | {auc:.2f} (" not in manual] == []


def test_the_backbone_may_come_from_a_folder_but_may_not_be_another(tmp_path):
    hub = load_model("pretrained", Settings()).backbone.folder()
    assert find_pretrained(backbone=str(hub)).model().backbone.adapter == Adapter(SHIPPED)
    with pytest.raises(PadflowError, match="is another"):
        find_pretrained(backbone=str(tiny_transformer(tmp_path))).model()


@pytest.fixture(scope="module")
def own(common_folder):
    """A folder with portraits, a tiny backbone, and the weights that `padflow pretrain` made of them."""

    def make(folder):
        (folder / "portraits").mkdir(parents=True)
        for number in range(9):
            portrait = scene((("collins", "hopper")[number % 2], 100 + number, 80, 70), size=(200, 180))
            save_picture(portrait, folder / f"portraits/{number}.png")
        save_picture(scene(size=(64, 64)), folder / "portraits/nobody.png")
        tiny_transformer(folder / "vit")
        said = padflow("pretrain", "portraits", "weights", "--pairs", 16, "--backbone", "vit", cwd=folder)
        assert "nobody.png shows no face" in said

    return once(common_folder / "pretrain", make)


def test_pretrain_gives_the_same_weights_whatever_the_files_are_called(own, tmp_path):
    (renamed := tmp_path / "renamed").mkdir()
    for number, path in enumerate(sorted((own / "portraits").iterdir(), reverse=True)):
        shutil.copy(path, renamed / f"{number}.png")
    padflow("pretrain", renamed, tmp_path / "again", "--pairs", 16, "--backbone", own / "vit")
    assert digests(tmp_path / "again") == digests(own / "weights")
    facts = json.loads((own / "weights" / FACTS).read_text())
    assert (facts["portraits"], facts["held_out_portraits"]) == (7, 2)
    assert set(digests(own / "weights")) == {CARD, FACTS, WEIGHTS}


def test_pretrain_replaces_nothing(own):
    assert "is not empty" in padflow("pretrain", "portraits", "weights", cwd=own, ok=False)


def test_own_weights_score_without_the_figures_of_the_shipped_ones(own):
    said = padflow("score", own / "weights", own / "portraits/0.png")
    assert 0 < float(table_in(said)[0]["score"]) < 1
    assert "padflow has no figure for it" in said


@pytest.mark.parametrize("attacks", [False, True])
def test_in_a_project_its_threshold_stays_and_robust_takes_it_until_dev_has_real_attacks(own, tmp_path, attacks):
    settings = [
        "models=[pretrained, robust]",
        f"training.pretrained={{backbone: '{own / 'vit'}', weights: '{own / 'weights'}'}}",
        f"training.robust={{backbone: '{own / 'vit'}', pairs: 8}}",
        *("variants.replay.per_video=1", "variants.bitrate.kbps=[]", "evaluation.bootstrap=20"),
    ]
    project = add_people(make_project(tmp_path, *settings), attacks=attacks)
    run_stages(project, *EVERYTHING, "report")
    thresholds = pd.read_parquet(project / THRESHOLDS).set_index("model").threshold
    assert thresholds["pretrained"] == Adapter(own / "weights").facts.threshold
    assert (thresholds["robust"] == thresholds["pretrained"]) != attacks
    page = (project / REPORT_PAGE).read_text()
    assert ("pretrained brings its own" if attacks else "pretrained and robust bring their own") in page
    assert ("robust was trained on simulated attacks alone" in page) != attacks
    assert "pretrained was trained on simulated attacks alone, and padflow has no figure" in page

    rows = pd.read_parquet(project / VIDEO_SCORES).merge(Store(project).videos)
    row = rows.query("model == 'pretrained' and variant == 'raw'").iloc[0]
    alone = judge(find_pretrained(weights=own / "weights").scorer(), project / "data" / row.path)
    assert alone.score == pytest.approx(row.score, abs=1e-6)
