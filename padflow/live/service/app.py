"""The service's routes, and the status that each failure gets."""

import asyncio
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import FileResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel

from padflow.core.errors import PadflowError
from padflow.core.versions import PACKAGE
from padflow.core.workers import JobError, JobTimeoutError, UnusableVideoError
from padflow.live.pool import ScoringPool
from padflow.live.result import Scored
from padflow.live.service.access import require_access
from padflow.live.service.uploads import Limits, Uploads
from padflow.live.verdict import judge

PAGE = Path(__file__).with_name("page")
PAGE_FILES = {"/": "index.html", "/page.css": "page.css", "/page.js": "page.js"}
PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src blob: data:; media-src blob:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
FILE_AS_BODY = {
    "required": True,
    "description": "The bytes of one picture or video.",
    "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
}
REFUSALS = {
    401: "The token is missing or wrong.",
    403: "The service has no token, and the request does not come from its own machine.",
    408: "The body came too slowly.",
    413: "The body is too large, or takes too long to score.",
    415: "The body is no picture or video that padflow reads.",
    422: "The body crashed or hung the decoder.",
    503: "The queue is full.",
}

log = logging.getLogger(__name__)


class Refusal(BaseModel):
    detail: str


class Health(BaseModel):
    status: str
    version: str
    threshold: float


def create_app(pool: ScoringPool, threshold: float, token: str | None, limits: Limits) -> FastAPI:
    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(title="padflow", version=PACKAGE, docs_url=None, redoc_url=None)
    uploads, bearer = Uploads(limits, pool.size), HTTPBearer(auto_error=False)
    responses: dict[int | str, Any] = {code: {"model": Refusal, "description": text} for code, text in REFUSALS.items()}

    @app.post("/score", responses=responses, openapi_extra={"requestBody": FILE_AS_BODY})
    async def score(request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]) -> Scored:
        """Judge everyone in a picture or a video. Accept it only if `verdict` is `bona_fide`."""
        require_access(request, token, given)
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise HTTPException(415, "Send the file itself as the body, not in a form: curl --data-binary @photo.jpg")
        async with uploads.admitted(request) as body:
            return await _scored(pool, body, limits.timeout_seconds)

    @app.get("/health")
    async def health() -> Health:
        """It answers once every worker has loaded the model, also while the queue is full."""
        return Health(status="ok", version=PACKAGE, threshold=threshold)

    for route, name in PAGE_FILES.items():
        app.add_api_route(route, _page_file(name), include_in_schema=False)
    return app


async def _scored(pool: ScoringPool, body: bytes, timeout_seconds: float) -> Scored:
    try:
        return await asyncio.wrap_future(pool.submit(partial(judge, file=body), timeout_seconds))
    except UnusableVideoError as error:
        raise HTTPException(415, f"The body cannot be scored as a picture or a video: {error}") from None
    except JobTimeoutError:
        raise HTTPException(413, f"Scoring it took over {timeout_seconds:g} s. Send a shorter video.") from None
    except JobError as error:
        raise HTTPException(422, f"The body cannot be scored: {error}") from None
    except PadflowError as error:
        log.error(f"Error: {error}")
        raise HTTPException(500, "The model failed. The service's log says why.") from None


def _page_file(name: str) -> Callable[[], FileResponse]:
    return lambda: FileResponse(PAGE / name, headers=PAGE_HEADERS)
