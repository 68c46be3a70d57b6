"""The web application, and the socket that it listens on."""

import json
import mimetypes
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from evogym_physics import InputError
from evogym_search.studio.calls import Calls
from evogym_search.studio.guard import Guard
from evogym_search.studio.jobs import Jobs
from evogym_search.studio.wire import as_json
from evogym_search.studio.workspace import ExistsError, Workspace
from evogym_search.text import printable

HOST = "127.0.0.1"
USUAL_PORT = 8642  # the same each time, since a browser keeps a draft by the port

Explain = Callable[[InputError | OSError], str]


def _answer(calls: Calls, name: str, body: bytes) -> Response:
    if name.startswith("_") or not hasattr(calls, name):
        return PlainTextResponse("The studio has no such call. Reload the page.", 404)
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        request = None
    if not isinstance(request, dict):
        raise InputError("the request is not a JSON object. Reload the page.")
    result = getattr(calls, name)(request)
    if isinstance(result, dict):
        return Response(as_json(result), media_type="application/json")
    if isinstance(result, bytes):
        return Response(result, media_type="application/octet-stream")
    return StreamingResponse(result, media_type="application/x-ndjson")


def _application(folder: Path, token: str, explain: Explain) -> Starlette:
    workspace = Workspace(folder)
    jobs = Jobs(workspace.root)
    calls = Calls(workspace, jobs)

    async def call(request: Request) -> Response:
        name, body = request.path_params["name"], await request.body()
        try:
            return await run_in_threadpool(_answer, calls, name, body)
        except (InputError, OSError) as error:
            status = 409 if isinstance(error, ExistsError) else 400
            return PlainTextResponse(printable(workspace.relative(explain(error))), status)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(jobs.stop_all)

    mimetypes.add_type("text/javascript", ".js")  # which Windows' registry may call plain text
    page = StaticFiles(directory=Path(__file__).with_name("page"), html=True)
    routes = [Route(f"/{token}/api/{{name}}", call, methods=["POST"]), Mount(f"/{token}", page)]
    return Starlette(routes=routes, middleware=[Middleware(Guard, token)], lifespan=lifespan)


def listen(port: int | None) -> socket.socket:
    """By default on the usual port, or on a free one if that is taken."""
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on port {port}: {cause}. Give another --port.") from None


def prepared(folder: Path, listener: socket.socket, explain: Explain) -> tuple[uvicorn.Server, str]:
    """A server to run on that socket, and its address. `explain` words an error for the user."""
    token = secrets.token_hex(16)
    config = uvicorn.Config(
        _application(folder, token, explain),
        log_level="warning",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config), f"http://{HOST}:{listener.getsockname()[1]}/{token}/"
