import pytest

from padflow.media.faces import HUB_FILE, YUFACE, load_detector, resolve_detector


@pytest.fixture(scope="session")
def detector_choice(request):
    """yuface where it is installed, and never the hub."""
    if resolve_detector("auto") == YUFACE:
        return YUFACE
    return str(request.getfixturevalue("shared") / "models" / HUB_FILE)


@pytest.fixture(scope="session")
def detector(detector_choice):
    return load_detector(detector_choice)
