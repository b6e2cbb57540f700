import os
import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from service.app import create_app
from tests.service.support import until

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """One for each file: while Playwright runs, it holds this thread's event loop."""
    program = shutil.which("chromium")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        # Playwright would switch off the cache that a person's Back button uses.
        as_people_have_it = ["--disable-back-forward-cache"]
        chromium = playwright.chromium.launch(
            executable_path=program, ignore_default_args=as_people_have_it
        )
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Opens a tab on a site. A script's error, or a load that the policy stops, fails the test."""
    contexts, problems = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def make(url, **options):
        contexts.append(browser.new_context(base_url=url, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on("console", note)
        page.problems = problems
        return page

    yield make
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def make_site(make_service):
    """Serves a service that has no worker, on loopback. Returns the service and its address."""
    with ExitStack() as stack:

        def make(public=False, **settings):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            service = make_service(public_url=url if public else None, **settings)
            config = uvicorn.Config(create_app(service), lifespan="off", log_config=None)
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            until(lambda: server.started, "the server")
            return service, url

        yield make
