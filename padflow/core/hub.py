"""Files from the Hugging Face hub."""

from pathlib import Path

from padflow.core.environment import is_writable, spare_folder


def hub_download(repository: str, name: str) -> Path:
    """The hub is asked only for a file that is not on this machine. A read-only cache is still read."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    caches = [Path(constants.HF_HUB_CACHE)]
    if not is_writable(caches[0]):
        caches.append(spare_folder("hub"))
    for cache in caches:
        if isinstance(cached := try_to_load_from_cache(repository, name, cache_dir=cache), str):
            return Path(cached)
    return Path(hf_hub_download(repository, name, cache_dir=caches[-1]))
