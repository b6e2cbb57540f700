"""Reads a bug report for the form and the bot. A long one is read in a lane."""

from datetime import date
from functools import partial

import httpx

from passblame.reports import Report
from passblame.reports.attachments import fetch_all
from passblame.reports.reader import links_in, read_fetched
from service.lanes import Lane

LIGHT_TEXT = 1 << 15


def read_report(
    text: str,
    lane: Lane,
    *,
    fetch: bool,
    filed: date | None = None,
    transport: httpx.BaseTransport | None = None,
) -> Report:
    fetched = None
    if fetch:
        links = lane.read(partial(links_in, text), light=len(text) <= LIGHT_TEXT)
        fetched = fetch_all(links, transport)
    files = fetched.files if fetched else ()
    size = len(text) + sum(len(file.data) for file in files)
    light = size <= LIGHT_TEXT and not any(file.is_archive for file in files)
    undated = lane.read(partial(read_fetched, text, fetched), light=light, size=size)
    return undated.dated(filed, fetch=fetch, transport=transport)
