"""Files from the Hugging Face hub."""

from pathlib import Path

from padflow.core.environment import is_writable, spare_folder


def hub_download(repository: str, name: str) -> Path:
    """The hub is asked only for a file that is not on this machine. A read-only cache is still read."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for cache in _caches():
        if isinstance(cached := try_to_load_from_cache(repository, name, cache_dir=cache), str):
            return Path(cached)
    return Path(hf_hub_download(repository, name, cache_dir=_caches()[-1]))


def revision_file(repository: str) -> Path:
    """The file of the hub's cache that names the revision in use, or that will once the model is downloaded."""
    files = [cache / f"models--{repository.replace('/', '--')}" / "refs" / "main" for cache in _caches()]
    return next(filter(Path.exists, files), files[-1])


def _caches() -> list[Path]:
    from huggingface_hub.constants import HF_HUB_CACHE

    return [Path(HF_HUB_CACHE)] + ([] if is_writable(Path(HF_HUB_CACHE)) else [spare_folder("hub")])
