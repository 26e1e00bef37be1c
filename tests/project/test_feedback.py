"""What a user is told while a run goes on."""

import logging
import subprocess
import sys

from padflow.core.progress import report_detail, report_progress, titled_details
from padflow.project import activity, progress_bar
from padflow.project.locking import exclusive
from padflow.project.status import status
from padflow.store.digests import Digests
from tests.projects import padflow
from tests.stages import make_project, run_stages
from tests.stores import make_store


def test_a_model_shows_its_name_loss_and_dev_auc_as_it_trains_and_at_the_end(tmp_path, monkeypatch, caplog):
    for name in ("LOG_EVERY_SECONDS", "TELL_EVERY_SECONDS"):
        monkeypatch.setattr(progress_bar, name, 0)
    tiny = ["training.crop_networks={channels: [2, 2], hidden: 2}", "training.max_steps=12"]
    project = make_store(tmp_path, "models=[sf]", *tiny, subjects=(1, 1, 1))
    with caplog.at_level(logging.INFO, "padflow"), progress_bar.progress_bar("train"), titled_details("sf"):
        run_stages(project, "train")
    assert [line for line in caplog.messages if line.startswith("sf: loss 0.") and ", dev AUC " in line]
    assert caplog.messages[-1].startswith("  Trained sf (main, fold 0, seed 0): loss 0.")


def test_status_tells_of_a_run_in_progress_but_not_of_one_that_was_killed(tmp_path, monkeypatch):
    monkeypatch.setattr(progress_bar, "TELL_EVERY_SECONDS", 0)
    project = make_project(tmp_path)
    with exclusive(project), progress_bar.progress_bar("train_model (1)"), titled_details("em"):
        report_detail("loss 0.5")
        report_progress(0.25)
        (line,) = padflow("status", "--project", tmp_path).splitlines()
        left = activity.current_activity(project)
    assert line.startswith(f"A run is in progress (process {left.process} on ")
    assert "em: loss 0.5: 25%" in line

    (ended := subprocess.Popen([sys.executable, "-c", ""])).wait()
    (project.state_dir / activity.FILE).write_text(left.model_copy(update={"process": ended.pid}).model_dump_json())
    assert next(status(project, 1)).startswith("ingest")


def test_help_has_examples_and_the_models():
    assert {"Examples:", "finetune", "pretrained", "summary-gru"} <= set(padflow("--help").split())


def test_status_finishes_where_the_digests_cannot_be_saved(tmp_path, monkeypatch):
    def read_only(_):
        raise PermissionError

    project = make_project(tmp_path)
    lines = list(status(project, 1))
    monkeypatch.setattr(Digests, "save", read_only)
    assert list(status(project, 1)) == lines
