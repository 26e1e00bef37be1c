"""What can be sent on names no subject and no file, and the gallery gives the names."""

import base64
import html
import io
import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from padflow.core.project import GALLERY_PAGE, METRICS, PLOTS, REPORT_PAGE, TABLES, Project
from padflow.evaluation.results import AUDIT_OF_DATA
from padflow.report.grouping import POOLED
from tests.report.projects import downloads
from tests.stages import make_project, run_stages
from tests.stores import synthetic_videos, write_store

NAMES = ["Abelard", "Brunhild", "Casimir", "Dorothea", "Evander", "Fenella", "Gawain", "Hypatia", "Isidore", "Jocasta"]
OTHER_NAMES = [f"{letter}{letter.lower()}quist" for letter in "ZYXWVUTSRQ"]


def private_settings(secret):
    return [
        f"datasets.main.path=disks/{secret}-folder",
        f"datasets.main.table={secret}.csv",
        f"datasets.main.rotations={{{secret}-take: 90}}",
        f"datasets.main.labels={{{secret}: attack}}",
        f"datasets.main.options={{{secret}: [{{skip: {secret}}}]}}",
        f"features.detector={secret}.onnx",
        f"training.summary_gru.backbone=/opt/{secret}",
        f"training.robust.backbone={secret}/network",
        f"training.pretrained={{backbone: /opt/{secret}, weights: /opt/{secret}}}",
        f"variants.bitrate.ffmpeg={{binary: /opt/{secret}, options: {{metadata: {secret}, {secret}: 1}}}}",
    ]


def private_videos(names, secret):
    """Every kind of private text holds a subject's name or `secret`. The last six subjects are tested."""
    videos = []
    for video in synthetic_videos((2, 2, 6), per_class=2, frames=2):
        number, take = int(video.subject[1:]), video.path
        name = names[number]
        path = f"{video.label}/{name}_{secret}_{take[-5:]}"
        extra = {
            "site": "harbour" if number < 7 else "campus" if number < 9 else f"{secret} street",
            "note": f"{secret} {number // 2}",
            "participant": name,
            "operator": f"filmed by {names[0].upper()}",
            "consent": f"{secret}.pdf",
            "disk": f"/mnt/{secret}",
            "original": path,
            f"seen by {names[1]}": "yes",
        }
        video = replace(video, subject=name, path=path, extra=extra)
        if take == "attack/s05/0.mp4":
            video = replace(video, status="failed", head_frames=0, reason=f"KeyError: frame {secret}7 of {name}")
        if take == "attack/s06/0.mp4":
            video = replace(video, status="no_face", head_frames=0, reason=f"no face; {secret} is damaged")
        if take == "bona_fide/s09/1.mp4":
            video = replace(video, digest=videos[0].digest)
        videos.append(video)
    return videos


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    settings = "models=[lbp]", "evaluation.bootstrap=20", "evaluation.permuted_labels=false"
    project = make_project(tmp_path_factory.mktemp("privacy"), *settings)
    write_store(project, private_videos(NAMES, "hushed"))
    run_stages(project, "train", "evaluate")
    make_project(project.root, *settings, *private_settings("hushed"))
    run_stages(project, "report")
    return project


def sent_on(project):
    """Each file that may leave the machine, and each that is encoded inside the page."""
    files = [project / REPORT_PAGE, project / METRICS, *(project / TABLES).iterdir(), *(project / PLOTS).iterdir()]
    texts = {path.name: html.unescape(path.read_text()) for path in files}
    encoded = re.findall(r'"data:[^",]*;base64,([^"]*)"', texts["index.html"])
    assert len(encoded) == texts["index.html"].count("base64,") > 20
    return texts | {f"data URL {number}": base64.b64decode(text).decode() for number, text in enumerate(encoded)}


def gallery_table(project, name):
    return pd.read_csv(io.StringIO(downloads(project / GALLERY_PAGE)[f"private-{name}.csv"]))


def test_nothing_that_is_sent_on_has_a_name_or_a_rare_value(project):
    private = re.compile("|".join([*NAMES, "hushed", "campus", project.root.name]), re.IGNORECASE)
    texts = sent_on(project)
    assert {"failed-videos.csv", "audit-duplicates.tex", "roc.csv"} <= texts.keys()
    assert {name: found for name, text in texts.items() if (found := private.findall(f"{name} {text}"))} == {}


def test_other_names_give_the_same_report(project, tmp_path):
    """So no order, number or fingerprint in it comes from a name either."""
    copy = Project.at(shutil.copytree(project.root, tmp_path / "copy"))
    renamed = private_videos(OTHER_NAMES, "veiled")
    audit = (copy / AUDIT_OF_DATA).read_text()
    for old, new in zip(private_videos(NAMES, "hushed"), renamed, strict=True):
        audit = audit.replace(old.path, new.path)
    (copy / AUDIT_OF_DATA).write_text(audit)
    copy.params.write_text(copy.params.read_text().replace("hushed", "veiled"))
    write_store(copy, renamed)
    assert sorted(run_stages(copy, "report")["report"]) == ["gallery", "report"]
    assert sent_on(copy) == sent_on(project)
    assert set(gallery_table(copy, "subjects")["subject"]) == set(OTHER_NAMES)


def test_a_shared_value_stays_and_the_pooled_row_keeps_the_totals(project):
    tables = {by: pd.read_csv(project / TABLES / f"main-real-errors-by-{by}.csv") for by in ("site", "operator")}
    assert tables["site"].groupby("group")["videos"].sum().to_dict() == {"harbour": 10, POOLED: 12}
    assert tables["operator"].groupby("group")["videos"].sum().to_dict() == {POOLED: 22}


def test_the_gallery_names_every_label_in_the_report(project):
    subjects = gallery_table(project, "subjects").set_index("in_report")["subject"]
    assert list(subjects.index) == [f"Subject {number}" for number in range(1, 11)]
    assert sorted(subjects) == NAMES != list(subjects)
    tested = pd.read_csv(project / TABLES / "main-real-errors-by-subject.csv")["group"]
    assert set(subjects[tested]) == set(NAMES[4:])

    failed, named = pd.read_csv(project / TABLES / "failed-videos.csv"), gallery_table(project, "failed-videos")
    assert list(failed["video"]) == list(named["in_report"])
    assert list(subjects[failed["subject"]]) == list(named["subject"])
    assert named.set_index("video")["reason"].to_dict() == {
        "attack/Fenella_hushed_0.mp4": "KeyError: frame hushed7 of Fenella",
        "attack/Gawain_hushed_0.mp4": "no face; hushed is damaged",
    }

    (pair,) = pd.read_csv(project / TABLES / "audit-duplicates.csv").to_numpy()
    assert list(gallery_table(project, "audit-duplicates").iloc[0, :2]) == [
        f"{pair[0]} is main: bona_fide/Abelard_hushed_0.mp4",
        f"{pair[1]} is main: bona_fide/Jocasta_hushed_1.mp4",
    ]
    assert pair[0] != pair[1]


def test_the_gallery_has_the_errors_by_name_and_by_rare_value(project):
    by_site, by_subject = (gallery_table(project, f"main-real-errors-by-{by}") for by in ("site", "subject"))
    assert by_site.groupby("group")["videos"].sum().to_dict() == {"campus": 8, "harbour": 10, "hushed street": 4}
    assert {group.partition(",")[0] for group in by_subject["group"]} == set(NAMES[4:])
    assert 'their names are in <a href="gallery.html#names">' in (project / REPORT_PAGE).read_text()
    assert 'id="names"' in (project / GALLERY_PAGE).read_text()


def test_an_audit_that_is_older_than_the_videos_names_no_removed_file(project, tmp_path):
    copy = Project.at(shutil.copytree(project.root, tmp_path / "copy"))
    write_store(copy, private_videos(NAMES, "hushed")[1:])
    run_stages(copy, "report")
    assert pd.read_csv(copy / TABLES / "audit-duplicates.csv")["Video"].tolist() == ["A removed video"]
