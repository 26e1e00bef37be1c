import json

from padflow.report.private_names import PrivateNames
from padflow.report.shown_settings import WITHHELD, settings_text, shown_settings
from padflow.settings import Settings
from tests.report.projects import video_rows

NAMES = PrivateNames(video_rows(["Brunhild"]))


def test_defaults_choices_numbers_and_the_names_that_stay_are_shown():
    settings = Settings.model_validate(
        {
            "datasets": {"lab": {"kind": "oulu-npu", "default_label": "attack"}, "wild": {}},
            "protocols": {"across": {"kind": "cross", "targets": ["wild"], "test_attacks": ["mask"]}},
            "variants": {"replay": {"own_devices": {"kiosk": {}}, "devices": ["kiosk"]}, "extra": ["dimmed"]},
            "features": {"detector": "hub"},
            "models": ["summary-gru@mean"],
            "training": {"seeds": 3, "summary_gru": {"backbone": "timm/resnet18.a1_in1k"}},
        }
    )
    assert shown_settings(settings, NAMES) == settings.model_dump(mode="json", exclude={"execution"})


def test_a_device_named_after_a_subject_is_withheld():
    replay = {"own_devices": {"brunhild-phone": {"aspect": 2}}, "devices": ["brunhild-phone"]}
    shown = shown_settings(Settings.model_validate({"variants": {"replay": replay}}), NAMES)
    assert "brunhild" not in settings_text(shown)
    assert shown["variants"]["replay"]["own_devices"][f"{WITHHELD} 1"]["aspect"] == 2


def test_a_new_setting_is_withheld_until_it_is_listed():
    class Later(Settings):
        contact: str = ""
        skipped: tuple[str, ...] = ()

    shown = shown_settings(Later(contact="someone", skipped=("someone",)), NAMES)
    assert (shown["contact"], shown["skipped"]) == (WITHHELD, [WITHHELD])
    assert "someone" not in json.dumps(shown)
