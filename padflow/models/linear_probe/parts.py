"""How an embedding is laid out: a part for each head, and in it a stretch for each view."""

VIEWS, VIEW_PX = 2, 168
"""as the feature `views` has them"""
POOLED_DEPTHS = {"surface": (3, 4), "shapes": (8, 10)}
"""for two of the heads, the blocks that they read, from 1. The third, meaning, reads the last block's class token."""
POOLS = 4
"""of a block: the class token, and the patches' mean, their mean near the middle, and their deviation"""
VECTORS = {name: POOLS * len(depths) for name, depths in POOLED_DEPTHS.items()} | {"meaning": 1}
FEWEST_BLOCKS = max(map(max, POOLED_DEPTHS.values()))


def embedding_size(width: int) -> int:
    return VIEWS * width * sum(VECTORS.values())


def parts_of(size: int) -> dict[str, slice]:
    parts, start = {}, 0
    for name, vectors in VECTORS.items():
        parts[name] = slice(start, start := start + size * vectors // sum(VECTORS.values()))
    return parts
