"""Receiving request bodies into memory, within limits of size, time and number."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

PATIENCE_SECONDS = 10.0
SLOWEST_BYTES_PER_SECOND = 20_000
"""An upload may pause for `PATIENCE_SECONDS`, or fall that far behind this rate."""
LARGEST_BODIES_HELD = 10
"""All bodies in memory together may be this many times the largest."""


@dataclass(frozen=True)
class Limits:
    max_bytes: int
    queue: int
    """requests that may wait for a worker"""
    timeout_seconds: float
    """for scoring one file"""


class Uploads:
    """Used from the event loop alone. A body takes a place in the queue only once it is complete."""

    def __init__(self, limits: Limits, workers: int) -> None:
        self._max_bytes, self._places = limits.max_bytes, workers + limits.queue
        self._admitted = self._bytes_held = 0

    @asynccontextmanager
    async def admitted(self, request: Request) -> AsyncIterator[bytes]:
        """The request's body. Its place and its memory count as taken until the block ends."""
        self._require_size(int(request.headers.get("content-length", 0)))
        self._require_room()
        body = bytearray()
        try:
            await self._receive(request, body)
            self._require_room()
            self._admitted += 1
            try:
                yield bytes(body)
            finally:
                self._admitted -= 1
        finally:
            self._bytes_held -= len(body)

    async def _receive(self, request: Request, body: bytearray) -> None:
        now = asyncio.get_running_loop().time
        start = now()
        try:
            async with asyncio.timeout(PATIENCE_SECONDS) as deadline:
                async for chunk in request.stream():
                    body += chunk
                    self._bytes_held += len(chunk)
                    self._require_size(len(body))
                    self._require_room()
                    deadline.reschedule(min(now(), start + len(body) / SLOWEST_BYTES_PER_SECOND) + PATIENCE_SECONDS)
        except TimeoutError:
            raise HTTPException(408, "The body came too slowly.", {"Connection": "close"}) from None
        except ClientDisconnect:
            raise HTTPException(400, "The body broke off.") from None

    def _require_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise HTTPException(413, f"The body is larger than the limit of {self._max_bytes / 1e6:g} MB.")

    def _require_room(self) -> None:
        if self._admitted >= self._places or self._bytes_held > LARGEST_BODIES_HELD * self._max_bytes:
            raise HTTPException(503, "The queue is full. Try again in a moment.", {"Retry-After": "1"})
