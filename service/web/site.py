"""Adds the pages to the app."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from service.context import Service
from service.web import pages
from service.web.routes import ir, job, signin, submit, triage


def mount(app: FastAPI, _: Service) -> None:
    for routes in (submit, job, ir, signin, triage):
        app.include_router(routes.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=pages.FOLDER / "static"))
    app.state.error_page = pages.error_page
