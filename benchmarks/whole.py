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
        commands = (
            ["export", "em", Path(scratch, "bundle")],
            ["calibrate", "robust", data, Path(scratch, "calibrated"), "--bpcer", 0.1],
            ["extract", Path(scratch, "pictures")],
        )
        others = {command[0]: timed(partial(call, *PADFLOW, *command, cwd=project)) for command in commands}
    return [
        *(
            Comparison(f"six stages on the sample clips, {name}", CLI, timing, runs[CLI])
            for name, timing in runs.items()
        ),
        *(Comparison(f"`padflow {name}` on that project", "", timing, None) for name, timing in others.items()),
    ]
