import csv
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest

from padflow.core.errors import PadflowError
from padflow.core.project import GALLERY_PAGE, REPORT, REPORT_PAGE, TABLES, Project
from padflow.core.records import SAMPLE_SUBJECT_PREFIX, Fold
from padflow.evaluation.results import Choice
from tests.browser import chromium
from tests.pins import assert_pinned
from tests.report.projects import FORMULA, MARKUP, SCRIPT, SUM, downloads, finished_project
from tests.stages import make_project, run_stages
from tests.stores import make_store, synthetic_videos, tiny_backbone, write_store


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return finished_project(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module")
def browser(program):
    with chromium(program) as own:
        yield own


def outputs(project):
    files = [project / REPORT_PAGE, project / GALLERY_PAGE, *(project / TABLES).iterdir()]
    return {path.name: path.read_bytes() for path in files}


def text_of(project, page=REPORT_PAGE):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", (project / page).read_text(), flags=re.S).split())


@pytest.mark.parametrize("width", [1200, 360])
def test_in_a_browser_the_pages_ask_for_nothing_and_names_stay_text(project, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)

    def check(users_text):
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert users_text in page.inner_text("main")
        assert page.locator("script, b:not(.tiles b)").count() == 0
        assert page.evaluate("document.images.length > 5 && [...document.images].every(i => i.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        clipped = "[...document.querySelectorAll('.scroll')].filter(box => box.scrollWidth > box.clientWidth).length"
        assert width > 400 or page.evaluate(clipped) == 0
        anchors = page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].map(a => a.hash)")
        assert [page.locator(anchor).count() for anchor in anchors] == [1] * len(anchors)

    page.goto((project / REPORT_PAGE).as_uri())
    check(MARKUP)
    assert SUM in page.locator("#main-real-errors-by-room td").all_inner_texts()
    with page.expect_download() as download:
        page.click("a[download='main-real-models.csv']")
    assert download.value.path().read_bytes() == (project / TABLES / "main-real-models.csv").read_bytes()
    page.click("nav >> text=Gallery")
    page.wait_for_url("**/gallery.html")
    check(SCRIPT)
    assert {FORMULA, SCRIPT} <= set(page.locator("#private-subjects td").all_inner_texts())
    assert FORMULA in page.locator("#private-main-real-errors-by-light td").all_inner_texts()
    assert [url for url in requests if not url.startswith("data:")] == [
        (project / name).as_uri() for name in (REPORT_PAGE, GALLERY_PAGE)
    ]
    assert complaints == []


def test_the_top_says_the_result_the_thresholds_data_and_the_kind_of_attack(project):
    top = text_of(project).partition("Protocol “main”")[0]
    assert "accepts 0.0% of real attacks and rejects 7.7% of bona fide videos" in top
    assert "dev split: 4 bona fide and 4 attack videos of 2 subjects in “main”" in top
    assert "Sample clips" not in top


def test_every_plot_is_there(project):
    plots = set(re.findall(r'<img alt="([^"]*)"', (project / REPORT_PAGE).read_text()))
    against = ["AUC against bitrate", "HTER against bitrate", "Error against face size", "Error against roll"]
    assert plots >= {"ROC", "DET", "Score histogram of sbp", "IPD histogram: Raw videos", *against}


def test_the_main_table_is_pinned(project):
    row = (project / TABLES / "main-real-models.tex").read_text().splitlines()[8]
    row = re.sub(r"\\begin\S+@\{\}\}(\S+) \\\\ \\scriptsize (.+?)\\end\{tabular\}", r"\1 (\2)", row)
    pin = ["sbp", "3.8 (0.0 to 56.8)", "0.0 (0.0 to 77.6)", "7.7 (0.0 to 36.0)", "3.8 (0.0 to 31.0)"]
    assert_pinned("report", row.split(" & ")[:5], {5: pin})


def test_the_report_shows_no_picture_but_plots_and_no_path_of_this_machine(project):
    page = (project / REPORT_PAGE).read_text()
    assert set(re.findall(r'src="([^;"]*)', page)) == {"data:image/svg+xml"}
    assert [name for name, content in outputs(project).items() if project.root.name.encode() in content] == [
        "gallery.html"
    ]
    assert f"cannot open {project.root}/private/attack/s06/0.mp4" in text_of(project, GALLERY_PAGE)


def test_no_cell_of_any_table_is_a_formula(project):
    files = {path.name: path.read_text() for path in (project / TABLES).iterdir()} | downloads(project / GALLERY_PAGE)
    sheets = [text for name, text in files.items() if name.endswith(".csv")]
    cells = {cell for text in sheets for row in csv.reader(text.splitlines()) for cell in row}
    assert {f"'{FORMULA}", SCRIPT} <= cells
    assert set(pd.read_csv(project / TABLES / "main-real-errors-by-room.csv")["group"]) == {f"'{SUM}", MARKUP}
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
    assert not [name for name, text in files.items() if name.endswith(".tex") and re.search(r"<|(?<!\\)_", text)]


def test_every_breakdown_accounts_for_the_one_error(project):
    for by in ("dataset", "face-size", "roll", "subject", "light", "age", "original"):
        table = pd.read_csv(project / TABLES / f"main-real-errors-by-{by}.csv")
        assert (table["videos"].sum(), (table["videos"] * table["lbp"]).sum()) == pytest.approx((23, 1), abs=1e-4)
    ages = pd.read_csv(project / TABLES / "main-real-errors-by-age.csv")["group"].unique()
    assert list(ages) == ["<9.5", "9.5\N{EN DASH}29.5", "29.5\N{EN DASH}39.5", "39.5+"]


def test_a_copy_of_the_store_alone_gives_the_same_bytes(project, tmp_path):
    shutil.copytree(project / "store", tmp_path / "store", ignore=shutil.ignore_patterns("report"))
    shutil.copy(project.params, tmp_path)
    copy = Project.at(tmp_path)
    run_stages(copy, "report")
    assert outputs(copy) == outputs(project)
    (copy / REPORT_PAGE).unlink()
    assert run_stages(copy, "report") == {"report": ["report"]}
    assert (copy / REPORT / "receipts.parquet").read_bytes() == (project / REPORT / "receipts.parquet").read_bytes()


def test_an_unchanged_run_does_nothing_and_loads_no_plotting_library(project, pytestconfig):
    code = (
        "import sys; from tests.stages import Project, run_stages; "
        "print(run_stages(Project.at(sys.argv[1]), 'evaluate', 'report'), "
        "{'matplotlib', 'scipy', 'torch'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, project.root], cwd=pytestconfig.rootpath, text=True)
    assert printed == "{'evaluate': [], 'report': []} set()\n"


def test_without_models_the_report_covers_the_data_and_says_that_samples_prove_nothing(tmp_path):
    project = make_project(tmp_path, "models=[]")
    write_store(project, [replace(v, subject=SAMPLE_SUBJECT_PREFIX + v.subject) for v in synthetic_videos(frames=1)])
    with pytest.raises(PadflowError, match="padflow run"):
        run_stages(project, "report")
    run_stages(project, "train", "evaluate", "report")
    top, _, rest = text_of(project).partition("No model was trained")
    assert "only that the pipeline works" in top
    assert "Container facts alone" in rest


@pytest.mark.parametrize("lost", [(), ("attack",), ("attack", "bona_fide")])
@pytest.mark.parametrize("subjects", [(1, 0, 0), (2, 1, 1)])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_hardly_any_usable_data_still_gives_a_report_that_passes_no_classifier(tmp_path, lost, subjects):
    project = make_project(tmp_path, "models=[]")
    videos = synthetic_videos(subjects, frames=1)
    write_store(project, [replace(v, status="no_face", head_frames=0) if v.label in lost else v for v in videos])
    run_stages(project, "train", "evaluate", "report")
    verdicts = pd.read_csv(project / TABLES / "audit.csv", index_col="check")["verdict"]
    assert verdicts["container"] == verdicts["face_masked"] == "too_little_data"


def test_the_summarys_ablations_share_a_table_labelled_as_simulated(tmp_path):
    network = f"training.summary_gru={{backbone: {tiny_backbone(tmp_path / 'net')}, hidden: 4, augmented_views: 0}}"
    settings = "models=[summary-gru,summary-gru@mean,lbp]", "training.max_steps=31", network
    project = make_store(tmp_path / "p", *settings, simulated=True, subjects=(2, 1, 1), frames=2)
    run_stages(project, "train", "evaluate", "report")
    table = pd.read_csv(project / TABLES / "main-simulated-ablations.csv")
    assert table[["attacks", "input"]].to_numpy().tolist() == [["simulated", "fused"], ["simulated", "mean frame"]]
    assert table["acer_gap"][1] == table["acer"][1] - table["acer"][0]
    assert "does not show that a detector stops real attacks" in text_of(project)
    assert 'alt="Training curves of summary-gru@mean"' in (project / REPORT_PAGE).read_text()
    assert tmp_path.name not in (project / REPORT_PAGE).read_text()


def test_folds_that_choose_different_models_give_one_headline_of_their_choices(tmp_path, monkeypatch):
    choices = {fold: Choice(model=model, tied=[], too_close=[]) for fold, model in (("1", "sbp"), ("2", "lbp"))}
    monkeypatch.setattr("padflow.evaluation.experiments.choose_on_dev", lambda _: choices)
    project, videos = make_project(tmp_path, "models=[lbp,sbp]"), synthetic_videos((2, 2, 2), frames=2)
    turns = {"1": {}, "2": {"dev": "test", "test": "dev"}}
    folds = [Fold("main", n, {v.video_id: turn.get(v.split, v.split) for v in videos}) for n, turn in turns.items()]
    write_store(project, videos, folds, signal=False)
    run_stages(project, "train", "evaluate", "report")
    runs = pd.read_csv(project / TABLES / "main-real-runs.csv", index_col=["model", "fold"])
    chosen = runs.loc[[("sbp", 1), ("lbp", 2)]]
    assert list(runs.loc["best of each fold", "threshold"]) == list(chosen["threshold"])
    assert f"each fold chose on dev accepts {chosen['apcer'].mean():.1%} of real attacks" in text_of(project)
    assert "on its own dev split: lbp in 1 and sbp in 1" in text_of(project)
