"""How an embedding is laid out: first what the transformer makes of each view as a whole, then of its surface."""

VIEWS, VIEW_PX = 2, 168
"""as the feature `views` has them"""
SURFACE_DEPTHS = (3, 4, 5)
"""blocks, from 1, whose tokens still describe texture and tone"""
POOLS = 4
"""of each: the class token, and the patches' mean, their mean near the middle, and their deviation"""
_VECTORS = 1 + POOLS * len(SURFACE_DEPTHS)


def embedding_size(width: int) -> int:
    return VIEWS * _VECTORS * width


def meaning_and_surface(size: int) -> tuple[slice, slice]:
    return slice(size // _VECTORS), slice(size // _VECTORS, size)
