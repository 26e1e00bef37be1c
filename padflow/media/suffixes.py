"""The usual suffixes of videos and stills. Compare them with a suffix in lower case."""

VIDEO_SUFFIXES = frozenset(
    {".3g2", ".3gp", ".asf", ".avi", ".dv", ".flv", ".gif", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
    | {".264", ".265", ".f4v", ".h264", ".h265", ".hevc", ".ivf", ".m1v", ".m2t", ".mjpeg", ".mjpg", ".mod", ".nut"}
)
STILL_SUFFIXES = frozenset(
    {".avif", ".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
    | {".heic", ".heif", ".hif", ".jfif", ".jpe", ".mpo", ".pnm"}
)
SIDE_SUFFIXES = frozenset(
    {".aae", ".bak", ".csv", ".dvc", ".face", ".ini", ".json", ".log", ".md", ".npy", ".npz", ".ods", ".pdf", ".py"}
    | {".tsv", ".txt", ".xls", ".xlsx", ".xml", ".xmp", ".yaml", ".yml"}
)
"""Tables, notes and annotations. A dataset may have one for each picture, so their content is never checked."""


def suffix(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[name.rindex(".") :].lower() if "." in name else ""
