"""What routes ask FastAPI for."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from service import access
from service.context import Service

_bearer = HTTPBearer(auto_error=False, description="A token from `passblame token create`.")


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


def _caller(
    request: Request,
    service: TheService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> access.Caller:
    token = bearer.credentials if bearer else None
    return access.identify(service, token, request.client.host if request.client else None)


TheCaller = Annotated[access.Caller, Depends(_caller)]


async def _maintainer(caller: TheCaller) -> None:
    access.require_maintainer(caller)


MAINTAINERS_ONLY = [Depends(_maintainer)]
