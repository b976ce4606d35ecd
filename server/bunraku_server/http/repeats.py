"""Answers a request for files' metadata as it was answered before, if the files have not changed."""

from collections.abc import Hashable
from typing import NamedTuple

from fastapi import FastAPI
from starlette.types import Receive, Scope, Send

_ABOUT_FILES = ("/puppet/v3/file_metadata", "/puppet/v3/file_content/", "/puppet/v3/static_file_content/")
_ROUTES = ("/puppet/v3/file_metadata/", "/puppet/v3/file_metadatas/")
_NEGOTIATING = (b"accept", b"accept-encoding")


class Question(NamedTuple):
    """All of a request that its reply depends on, but for the caller."""

    path: str
    query: bytes
    headers: tuple[tuple[bytes, bytes], ...]

    @classmethod
    def of(cls, scope: Scope) -> "Question":
        headers = tuple(header for header in scope["headers"] if header[0] in _NEGOTIATING)
        return cls(scope["path"], scope["query_string"], headers)

    @property
    def size(self) -> int:
        return len(self.path) + len(self.query) + sum(len(value) for _, value in self.headers)

    def key(self, only_for: str | None) -> Hashable:
        return self, only_for


class Repeats:
    """Stands behind the access check and before the routes, as routing costs more than such a reply does."""

    def __init__(self, app: FastAPI) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        state = scope["state"]
        if scope["method"] == "GET" and scope["path"].startswith(_ABOUT_FILES) and state["peer"]:
            state["canary"] = await self._app.state.services.canaries.get(state["peer"].name)
        if scope["method"] == "GET" and scope["path"].startswith(_ROUTES) and state["peer"] and not state["canary"]:
            question = Question.of(scope)
            if kept := self._app.state.services.file_replies.find(question.key(None), question.key(state["peer"].name)):
                scope["route"] = kept.route
                if kept.error:
                    state["error"] = kept.error
                await kept.response(scope, receive, send)
                return
        await self._app(scope, receive, send)
