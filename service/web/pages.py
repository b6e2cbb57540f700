"""Renders templates, under a policy that lets a page load nothing but our own static files."""

import shlex
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from passblame.render import dispatches, document, facts
from passblame.render.advice import advice
from passblame.render.elements import how_to_read
from passblame.render.sections import sections
from passblame.render.style import neutral
from passblame.render.wording import other_findings, reading
from service.errors import RefusedError
from service.web import elements, faults, highlight, picture, pipeline, returning, source, wording
from service.web.form import thresholds_of

FOLDER = Path(__file__).parent
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def _visible(value: object) -> object:
    """Escaping stops markup, but not the control characters that hide or reorder text."""
    return neutral(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_templates = Environment(
    loader=FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "advice": advice,
    "describe_fault": faults.describe,
    "dispatches": dispatches,
    "draw": picture.draw,
    "facts": facts,
    "how_to_read": how_to_read,
    "lay_out": elements.lay_out,
    "line_at": source.line_at,
    "other_findings": other_findings,
    "reading": reading,
    "sections_by_key": lambda verdict: {one.key: one for one in sections(verdict)},
    "stretches": pipeline.stretches,
    "thresholds_of": thresholds_of,
    "wording": wording,
}
_templates.tests["piece"] = lambda value, name: isinstance(value, getattr(document, name))
_templates.filters |= {
    "context": highlight.context,
    "excerpt": highlight.excerpt,
    "mlir": highlight.mlir,
    "number": wording.number,
    "prose": wording.prose,
    "sentence": wording.sentence,
    "shell": shlex.join,
}


def page(
    request: Request, template: str, status: int = HTTPStatus.OK, /, **values: object
) -> HTMLResponse:
    text = _templates.get_template(template).render(
        service=request.app.state.service,
        visitor=getattr(request.state, "visitor", None),
        path=request.url.path,
        sign_in=f"/signin?{urlencode({'back': returning.page_of(request)})}",
        **values,
    )
    headers = {"Content-Security-Policy": POLICY, "X-Robots-Tag": "noindex"}
    return HTMLResponse(text, status, headers)


def see(url: str) -> RedirectResponse:
    return RedirectResponse(url, HTTPStatus.SEE_OTHER)


def error_page(request: Request, refusal: RefusedError) -> HTMLResponse:
    """Asks the database nothing, since that may be what went wrong."""
    return page(request, "error.html", refusal.status, refusal=refusal)
