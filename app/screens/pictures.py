"""Images for the browser, by content id. No route takes a file path."""

from contextlib import suppress
from typing import Literal

from fastapi import APIRouter, HTTPException, Response

from fieldmark.app.project import Project
from fieldmark.store.errors import StorageError
from fieldmark.store.images.decode import as_jpeg

LONGEST_SIDE = {"small": 256, "screen": 1600, "full": 16_000}


def routes(project: Project) -> APIRouter:
    router = APIRouter()
    cache, folder = project.store.cache, project.store.folder

    @router.get("/images/{content_id}/{size}")
    def image(content_id: str, size: Literal["small", "screen", "full"]) -> Response:
        if (file := cache.file_with_hash(content_id)) is None:
            raise HTTPException(404)
        jpeg = cache.thumbnail(content_id) if size == "small" else None
        if jpeg is None:
            jpeg = as_jpeg(folder.locate(file), longest_side=LONGEST_SIDE[size])
            if size == "small":
                # A full disk is no reason not to show it.
                with suppress(StorageError):
                    cache.add_thumbnail(content_id, jpeg)
        headers = {"Cache-Control": "private, max-age=31536000, immutable"}
        return Response(jpeg, media_type="image/jpeg", headers=headers)

    return router
