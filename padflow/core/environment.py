"""The environment variables that let padflow's libraries run privately, behind a proxy and with a read-only home."""

import getpass
import os
import re
import tempfile
from pathlib import Path

LOOPBACK = ("127.0.0.1", "localhost", "::1")

# Prefect, DVC, ONNX Runtime and the model hub report usage by default, and some decide when they are imported.
NO_USAGE_REPORTS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "DVC_NO_ANALYTICS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}


def prepare_environment() -> None:
    """Call this before importing Prefect, DVC, Matplotlib or the hub's client. Worker processes inherit the result."""
    os.environ.update(NO_USAGE_REPORTS)
    _keep_loopback_from_proxies()
    _replace_read_only_folders()


def is_writable(folder: Path) -> bool:
    """Whether files can be made in this folder, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def cache_folder(name: str) -> Path:
    """A cache that all projects share, for files that padflow can build again."""
    folder = Path(os.environ.get("PADFLOW_CACHE_DIR") or _user_folder("cache") / "padflow", name)
    return folder if is_writable(folder) else spare_folder(name)


def spare_folder(name: str) -> Path:
    """A private place in the system's temporary folder, for a cache whose usual place is read-only."""
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    folder = Path(tempfile.gettempdir(), f"padflow-{user}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if hasattr(os, "getuid") and folder.lstat().st_uid != user:  # someone else made it first
        folder = Path(tempfile.mkdtemp(prefix="padflow-"))
    return folder / name


def _keep_loopback_from_proxies() -> None:
    """Prefect's client would send its requests for padflow's own server, password included, to the proxy."""
    proxies = {name: url for name, url in os.environ.items() if re.fullmatch("(?i)(https?|all|wss?|socks)_proxy", name)}
    for name, url in proxies.items():
        os.environ[name] = re.sub("^socks://", "socks5://", url)  # desktops write the first, which httpx refuses
    hosts = [host.strip() for name in ("no_proxy", "NO_PROXY") for host in os.environ.get(name, "").split(",")]
    if any(proxies.values()):
        bypassed = "*" if "*" in hosts else ",".join(dict.fromkeys(filter(None, [*hosts, *LOOPBACK])))
        os.environ.update(no_proxy=bypassed, NO_PROXY=bypassed)


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111  Path.home raises for a user with no home


def _user_folder(kind: str) -> Path:
    return Path(os.environ.get(f"XDG_{kind.upper()}_HOME") or _home() / f".{kind}")


def _replace_read_only_folders() -> None:
    cache, config = _user_folder("cache"), _user_folder("config")
    usual = {
        "MPLCONFIGDIR": [config / "matplotlib", cache / "matplotlib"],
        "HF_XET_CACHE": [Path(os.environ.get("HF_HOME") or cache / "huggingface") / "xet"],
    }
    for name, folders in usual.items():
        if name not in os.environ and not all(map(is_writable, folders)):
            os.environ[name] = str(spare_folder(name.lower()))
    # An existing Prefect home may hold the user's profiles, and padflow's own server writes nothing there.
    prefect_home = Path(os.environ.get("PREFECT_HOME") or _home() / ".prefect").expanduser()
    if not os.path.exists(prefect_home) and not is_writable(prefect_home):  # noqa: PTH110  it never raises
        os.environ["PREFECT_HOME"] = str(spare_folder("prefect"))
