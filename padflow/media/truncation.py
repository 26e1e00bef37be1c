"""Whether a file is shorter than its own structure says. FFmpeg reads most such files to their end without an error."""

import os
from typing import BinaryIO

from padflow.core.records import File
from padflow.media.opening import opened


def is_cut_short(video: File, demuxer: str) -> bool:
    """`demuxer` is FFmpeg's name for the container. One that records no length counts as whole."""
    with opened(video) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        match demuxer.split(",")[0]:
            case "mov":
                return _mp4_end(file, size) > size
            case "matroska":
                return _matroska_end(file) > size
            case "avi":
                return _avi_end(file) > size
            case "mpegts":
                return _ends_inside_transport_packet(file, size)
            case "mpeg":
                return _program_stream_end(file, size) > size
    return False


def _mp4_end(file: BinaryIO, size: int) -> int:
    """The end of the last box of media. Boxes start with 4 bytes of length and 4 of name; length 1 means 8 more."""
    start = end = 0
    while start + 8 <= size:
        file.seek(start)
        head = file.read(16)
        length = int.from_bytes(head[:4])
        length = int.from_bytes(head[8:]) if length == 1 else length
        if length < 8:
            break
        start += length
        if head[4:8] in (b"mdat", b"moof"):  # phones append trailers that are no boxes
            end = start
    return end


def _matroska_end(file: BinaryIO) -> int:
    """The end of the Segment, which follows the EBML header. Live recorders leave its length open: all ones."""
    end = 0
    for _ in range(2):
        file.seek(end + 4)  # both have an id of 4 bytes
        head = file.read(8).ljust(8, b"\0")
        width = 9 - head[0].bit_length()
        mask = (1 << 7 * width) - 1
        length = int.from_bytes(head[:width]) & mask
        if length == mask or width > 8:
            return 0
        end += 4 + width + length
    return end


def _avi_end(file: BinaryIO) -> int:
    """The end of the last RIFF chunk. Writers to a pipe leave its length at all ones."""
    end = 0
    while (head := file.read(8))[:4] == b"RIFF" and head[4:] != b"\xff" * 4:
        end += 8 + int.from_bytes(head[4:], "little")
        file.seek(end)
    return end


def _ends_inside_transport_packet(file: BinaryIO, size: int) -> bool:
    """Packets are 188 bytes that start with "G". Camcorders put 4 more before each."""
    head = file.read(1024)
    return any(set(head[first::length]) == set(b"G") and size % length for first, length in ((0, 188), (4, 192)))


def _program_stream_end(file: BinaryIO, size: int) -> int:
    """The end of the last video packet, whose start code is followed by 2 bytes of length."""
    start = file.seek(max(0, size - 2**16))
    tail = file.read()
    code = tail.rfind(b"\0\0\1\xe0")
    return 0 if code < 0 else start + code + 6 + int.from_bytes(tail[code + 4 : code + 6])
