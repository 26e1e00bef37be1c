"""The service's page in Chromium, with a video file as its camera."""

import os

import pandas as pd
import pytest
from playwright.sync_api import expect

from padflow.media.geometry import fitted
from tests.browser import chromium
from tests.clips import av_frames, decoded, write_stream
from tests.live.servers import serving

TOKEN = "only-for-this-test"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def photos(shared):
    """A real photo of a live face, and one of a screen."""
    labels = pd.read_csv(shared / "data/recaptures/labels.csv").drop_duplicates("path", keep=False)
    first = labels.groupby("label").path.first()
    return [shared / "data/recaptures" / first[label] for label in ("bona_fide", "attack")]


@pytest.fixture(scope="module")
def browser(program, photos, tmp_path_factory):
    frames = [frame for photo in photos for frame in av_frames([fitted(decoded(photo)[0], (480, 640))] * 10)]
    camera = write_stream(tmp_path_factory.mktemp("camera") / "camera.y4m", frames, codec="rawvideo", fps=5)
    fake = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    with chromium(program, *fake, f"--use-file-for-fake-video-capture={camera}") as own:
        yield own


@pytest.mark.parametrize("width", [360, 1280])
def test_a_live_verdict_turns_to_attack(browser, pretrained_bundle, width):
    with serving(pretrained_bundle, "--workers", 1) as server:
        page, asked, problems = browser.new_page(viewport={"width": width, "height": 800}), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.goto(str(server.base_url))
        page.get_by_role("button", name="Start camera").click()
        for verdict in ("Live", "Attack"):
            expect(page.get_by_role("status")).to_have_text(verdict, timeout=PATIENCE_MS)
            expect(page.locator("#boxes div").first).to_contain_text(verdict, timeout=PATIENCE_MS)
        expect(page.get_by_role("status")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.get_by_role("button", name="Stop camera").click()
        expect(page.get_by_role("status")).to_have_text("Nothing judged yet")
        page.close()
    assert [url for url in asked if not url.startswith(str(server.base_url))] == []
    assert problems == []


def test_a_file_is_judged_once_the_token_is_given_and_a_bad_one_is_explained(browser, pretrained_bundle, photos):
    with serving(pretrained_bundle, "--workers", 1, env=os.environ | {"PADFLOW_TOKEN": TOKEN}) as server:
        (page := browser.new_page()).goto(str(server.base_url))
        page.get_by_label("Choose a file").set_input_files(photos[1])
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Use it").click()
        expect(page.get_by_role("status")).to_have_text("Attack", timeout=PATIENCE_MS)
        expect(page.locator("#boxes div").first).to_be_visible()
        page.evaluate("""() => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File(["text"], "notes.txt"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""")
        expect(page.locator("#detail")).to_contain_text("is not a video", timeout=PATIENCE_MS)
        expect(page.locator("#boxes div")).to_have_count(0)
        page.close()
