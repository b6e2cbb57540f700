import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from passblame.errors import RequestError
from passblame.reports import read_commands, read_report
from tests.reports.support import BAD, fence

SAMPLES = sorted((Path(__file__).parent / "samples").rglob("*.md"))
LINES = sorted({line for path in SAMPLES for line in path.read_text().splitlines()[:40]})
MARKS = [
    *"\n \\`'\"{}()<>#$%@=|-.,\r\0\ud800",
    "```",
    '"""',
    "<!--",
    "-->",
    "<pre>",
    "\n\n",
    "3.12",
]
TEXTS = st.lists(st.sampled_from(LINES).map("{}\n".format) | st.sampled_from(MARKS), max_size=40)
QUICK = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@QUICK
@given(TEXTS.map("".join) | st.binary())
def test_any_text_gives_a_report(text):
    report = read_report(text)
    json.dumps(report.as_json(), ensure_ascii=False).encode()
    assert (report.module is None) == (report.missing is not None)
    with suppress(RequestError):
        assert report.to_request().module == report.module
    if isinstance(text, str):
        assert all(flag.startswith("--") for flag in read_commands(text).flags)


@QUICK
@given(st.text(st.characters(categories=["L", "N", "Zs"], include_characters=".,'?\n")))
def test_no_words_around_a_module_change_it(words):
    assert read_report(words + fence(BAD) + words).module == BAD


def test_a_script_cannot_make_its_strings_grow_without_end():
    script = "import a\ns = 'func'\n" + "s = s + s\n" * 200 + "n = 3\n" + "n = n * n\n" * 200
    assert read_report(fence(script) + fence(BAD)).module == BAD
