"""All six stages with default settings on the sample clips: each interface against the command line."""

import tempfile
from functools import partial
from pathlib import Path

from benchmarks.projects import CLI, INTERFACES, PADFLOW, bring_up_to_date, call, new_project
from benchmarks.timing import Comparison, timed


def run() -> list[Comparison]:
    with tempfile.TemporaryDirectory() as scratch:
        call(*PADFLOW, "samples", data := Path(scratch, "data"))
        runs = {name: bring_up_to_date(new_project(data), "report", name).timing for name in INTERFACES}
        project = data.with_name("project")
        export = timed(partial(call, *PADFLOW, "export", "em", Path(scratch, "bundle"), cwd=project))
    return [
        *(Comparison(f"the demo's six stages, {name}", CLI, timing, runs[CLI]) for name, timing in runs.items()),
        Comparison("`padflow export em`", "", export, None),
    ]
