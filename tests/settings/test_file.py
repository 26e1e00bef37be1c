import pytest

from padflow.core.errors import PadflowError
from padflow.settings import Settings
from padflow.settings.file import load_settings, render, with_overrides

SHORT = """\
seed: 3
datasets: {main: {kind: folder, path: data}}
ingest: {max_seconds: null}
variants:
  replay: {per_video: 0}
  bitrate: {kbps: [300, 600], splits: [test]}
models: [summary-gru, EM]
"""


def loaded(tmp_path, content):
    (tmp_path / "params.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings(tmp_path / "params.yaml")


def test_what_is_written_reads_back_the_same(tmp_path):
    settings = with_overrides(Settings(), ["datasets.b.path='a: b #c'", "ingest.max_seconds=1e-1", "models=[]"])
    assert (settings.datasets["b"].path, settings.ingest.max_seconds) == ("a: b #c", 0.1)
    assert loaded(tmp_path, render(settings)) == settings


@pytest.mark.parametrize("content", [SHORT, SHORT.replace("\n", "\r\n").encode("utf-8-sig"), SHORT.encode("utf-16")])
def test_a_short_file_takes_defaults_however_it_was_saved(tmp_path, content):
    settings = loaded(tmp_path, content)
    assert (settings.seed, settings.variants.bitrate.kbps, settings.models) == (3, (300, 600), ("summary-gru", "em"))
    assert settings.features == Settings().features


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("variants: {replay: {pervideo: 1}}", 'variants.replay: unknown key "pervideo". Did you mean "per_video"?'),
        ("modles: [em]", 'unknown key "modles". Did you mean "models"?'),
        ("models: em", "models: 'em' should be a list, such as [em]."),
        (
            "variants: {replay: {per_video: -1}}",
            "variants.replay.per_video: Input should be greater than or equal to 0",
        ),
        ("seed: 1\nseed: 2", "duplicate key"),
        ("seed: [", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, message):
    with pytest.raises(PadflowError) as error:
        loaded(tmp_path, content)
    assert message in str(error.value)


@pytest.mark.parametrize(("assignment", "message"), [("seed", "KEY=VALUE"), ("seed.x=1", "single setting")])
def test_a_bad_assignment_is_named(assignment, message):
    with pytest.raises(PadflowError, match=message):
        with_overrides(Settings(), [assignment])
