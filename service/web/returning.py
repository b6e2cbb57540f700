"""Where a visitor goes back to, after signing in or sending a form."""

import re

from fastapi import Request

_JOB = re.compile(r"/jobs/[0-9a-f]+")
_OUR_PAGE = re.compile(rf"(/|/triage|{_JOB.pattern}(/ir)?)(\?[!-~]*|#[\w-]+)?", re.ASCII)


def our_page(url: str, otherwise: str = "/triage") -> str:
    """Never another site, whatever the link that led here said."""
    return url if _OUR_PAGE.fullmatch(url) else otherwise


def page_of(request: Request) -> str:
    """The page that the visitor is on. For a form that was sent, the page that holds it."""
    path = request.url.path
    if path == "/signin":
        return our_page(request.query_params.get("back", ""))
    if request.method == "POST":
        job = _JOB.match(path)
        return job[0] if job else our_page(path)
    return our_page(f"{path}?{request.url.query}".removesuffix("?"), our_page(path))
