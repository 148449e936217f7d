"""MONAI Label's web app, made to explain bad input and to answer local names only."""

from fastapi import Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from monailabel.app import app
from monailabel.interfaces.exception import MONAILabelException
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Receive, Scope, Send

from retina_monai.errors import InputError


def _explain(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": getattr(error, "msg", str(error))}, status_code=400)


class _AssumeJson:
    """QuPath sends JSON without saying so. A web page could too, but its browser adds an Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = MutableHeaders(scope=scope)
            if "origin" not in headers and headers.get("content-type") is None:
                headers["content-type"] = "application/json"
        await self.app(scope, receive, send)


app.add_exception_handler(InputError, _explain)
app.add_exception_handler(MONAILabelException, _explain)
# No web page may read the photographs. MONAI Label's one middleware lets every origin in, and a
# page could also point its own name at this machine.
app.user_middleware.clear()
app.add_middleware(_AssumeJson)
app.add_middleware(
    TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost", "host.docker.internal"]
)
