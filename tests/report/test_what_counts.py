"""Which attacks are simulated and used, and what the report's top admits, through the real stages."""

import json

from padflow.core.project import INVENTORY_PAGE, METRICS, REPORT_PAGE
from padflow.media.pictures import save_picture
from padflow.stages.table import STAGES
from padflow.store.reader import Store
from tests.models.test_robust import SPLITS, photo
from tests.stages import make_project, run_stages

QUICK = ("models=[lbp]", "variants.replay.per_video=1", "evaluation={bootstrap: 5, permuted_labels: false}")


def write_dataset(folder, attacked, shift=0, splits=SPLITS):
    folder.mkdir(exist_ok=True)
    lines = ["path,subject,label,split"]
    for number, split in enumerate(splits):
        for label in ("bona_fide", "attack")[: 1 + (number in attacked)]:
            save_picture(photo(number, label == "attack", shift), folder / f"{number}-{label}.png")
            lines.append(f"{number}-{label}.png,s{number},{label},{split}")
    (folder / "videos.csv").write_text("\n".join(lines))


def test_simulated_pairs_stay_until_there_are_enough_real_attacks_and_no_longer(tmp_path):
    project = make_project(tmp_path, *QUICK)

    def used():
        run_stages(project, *STAGES)
        ((tested, result),) = json.loads((project / METRICS).read_text())["results"]["main"].items()
        replayed = set(Store(project).videos.query("variant == 'replay'")["split"])
        return result["trained_on"], result["threshold_from"], tested, replayed

    write_dataset(project / "data", attacked=[0, 3, 5])
    (project / "data/5-attack.png").write_bytes(b"")
    assert used() == ("simulated", "simulated", "simulated", {"train", "dev", "test"})
    assert "has 1 usable real attack, and it takes 2 to set a threshold" in (project / REPORT_PAGE).read_text()
    write_dataset(project / "data", attacked=[0, 1, 3, 5])
    assert used() == ("real", "simulated", "real", {"dev"})


def test_the_top_says_when_a_cross_dataset_protocol_tests_on_people_that_it_has_seen(tmp_path):
    settings = ["datasets={a: {path: a}, b: {path: b}}", "protocols.main.kind=leave-one-out"]
    project = make_project(tmp_path, *QUICK, *settings)
    for shift, name in enumerate("ab"):
        write_dataset(project / name, attacked=range(7), shift=shift)
    run_stages(project, *STAGES)
    top = (project / REPORT_PAGE).read_text().partition('<section id="results"')[0]
    assert "is not subject-disjoint: train or dev also has 10 test subjects" in top
    assert "For lbp, it is the mean of its decisions" in top
    assert (project / INVENTORY_PAGE).read_text().count("<td>main, a</td>") == 2
