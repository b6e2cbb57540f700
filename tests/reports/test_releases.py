from datetime import date

import pytest

from passblame.reports import read_report
from tests.reports.support import fence


@pytest.mark.parametrize(
    "text",
    [
        "IREE 3.12",
        "iree v3.12.0.",
        "Seen on 3.12.",
        "I'm using 3.12.x with Python 3.11",
        "Python 3.11, IREE 3.12, CMake 3.28.1",
        "python3.11, torch==2.9.1, iree-base-compiler==3.12.0, protobuf==3.20.3",
        "iree-turbine 3.9.0, iree-base-compiler 3.12.0",
        "iree-base-runtime 3.11.0, iree-base-compiler 3.12.0",
        "`iree-base-compiler` / `iree-base-runtime` **3.12.0** (pip), Python 3.13.1",
        "Python 3.10 and 3.11, release 3.12.0",
        "Release 3.12.0 of IREE; it takes 3.5 GB and 3.9 s, and returns 3.14 not 3.13159",
        "https://github.com/iree-org/iree/releases/tag/v3.12.0",
        "the iree-3.12.0rc20260720 nightly",
        "3.12rc",
        "### Version information\n\n3.12.0\n\n### Additional context\n\nPython 3.13",
        "Version information\nPython: 3.11.9\nIREE: 3.12.0\njax: 0.9.1",
        "### Python version\n\n3.11\n\n### IREE version\n\n3.12",
        "Version information" + fence("3.12.0rc20260720 @ 0123abc"),
        fence("IREE compiler version 3.12.0rc20260720 @ 5332c68297\nLLVM version 24.0.0git"),
        fence("filelock            3.16.1\niree-base-compiler  3.12.0\nmatplotlib  3.10.0"),
        fence("Name: iree-base-compiler\nVersion: 3.12.0\nLocation: /lib/python3.11/site-packages"),
        fence("pip install 'iree-base-compiler[onnx]==3.12.0' jax"),
        fence("Successfully installed filelock-3.16.1 iree_base_compiler-3.12.0"),
        "| Python | IREE |\n|---|---|\n| 3.11 | 3.12 |",
        "| release | result |\n|---|---|\n| 3.10.0 | ok |\n| 3.12.0 | wrong |",
        "release\tresult\n3.10.0\tok\n3.12.0\taborts\n3.13.0\tok",
        "Worked on 3.9. Broken for me with 3.12.",
        "Works on 3.9, 3.10 and 3.11, fails on 3.12.",
        "3.9 and 3.10 work, 3.12 fails.",
        "It fails on 3.12rc but succeeds on 3.11.",
        "IREE 3.11 is fine, 3.12 is not.",
        "It works with IREE 3.11 but not with 3.12.",
        "I'm on 3.12, it worked on 3.9.",
        "On 3.12 it compiles fine but then aborts.",
        "One lane aborts and two lanes are fine, on v3.12.0.",
        "This broke when we upgraded from 3.10 to 3.12.",
        "Regression between 3.11 and 3.12.",
        "Regression: 3.11.0 -> 3.12.0",
        "Last good: 3.11.0\nFirst bad: 3.12.0",
        "Seen on 3.12.0; already fixed in 3.13.0.",
        "Does not reproduce on 3.14. Reproduces on 3.12.",
        "IREE 3.12.0 (3.11.0 was fine)",
        "IREE 3.12.0 (works in 3.11.0)",
        "Downgrading to 3.10.0 helps. IREE 3.12.0",
        "IREE 3.10 gave the right answer. Since 3.12 it does not.",
        "Two lanes work on 3.12.\n\n### Version information\n\n3.12.0",
        "Fails on main (0123abc) and on 3.12.0.",
        "<!-- for example IREE 3.1.0 -->\n3.12.0",
        "Version: ~~3.10.0~~ 3.12.0",
        "I have not tried IREE 3.14.0 yet. We use 3.12.",
        "Broken since 3.8.0.\n\n### Version information\n\n3.12.0",
        "Reproduces on main as well as the 3.12 release.",
        "Python 3.11, iree-base-{compiler,runtime} 3.12.0",
    ],
)
def test_finds_the_failing_release(text):
    assert read_report(text).iree == "3.12.0"


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Python 3.12, torch 2.9.1, Ubuntu 24.04", "names no IREE release"),
        ("It returns 3.5 instead of 3.14", "names no IREE release"),
        ("I expected a value of 3.5.", "names no IREE release"),
        (fence("2xf32=3.12 3.5"), "names no IREE release"),
        ("Built from main, with Python 3.12.", "(main)"),
        ("At commit 2602a2a730b5c1439b79360644c9884377110080", "(2602a2a"),
        ("https://github.com/iree-org/iree/commit/2602a2a730b5c14", "(2602a2a"),
        ("Works on 3.11 but fails on main.", "(main)"),
        ("It crashes, but 3.10 was fine.", "only releases that work (3.10.0)"),
        ("IREE candidate-20240828.999", "(candidate-20240828.999)"),
        ("IREE 2.9.0", "(2.9.0)"),
        ("IREE 3.99.0rc20300101", "(3.99.0rc20300101)"),
    ],
)
def test_no_release_is_made_up(text, why):
    report = read_report(text)
    assert report.iree is None
    assert why in report.notes[-1]


def test_a_patch_release_is_kept():
    assert read_report("IREE 3.7.1").iree == "3.7.1"


def test_a_choice_between_releases_is_noted():
    report = read_report("Fails on 3.11 and 3.12.")
    assert report.iree == "3.11.0"
    assert any("also names 3.12.0" in note for note in report.notes)


JANUARY = date(2025, 1, 20)


@pytest.mark.parametrize(
    ("text", "filed", "candidates"),
    [
        ("Built at f27feffa3d44.", None, ("3.1.0", "3.0.0")),
        ("Built at f27feffa3d44.", date(2026, 1, 1), ("3.1.0", "3.0.0")),
        (
            fence("$ git log -1\ncommit f27feffa3d44c834a184ed3ea4b704316fd1769e"),
            None,
            ("3.1.0", "3.0.0"),
        ),
        ("LLVM commit 1234abcd, IREE commit F27FEFF", None, ("3.1.0", "3.0.0")),
        ("IREE 3.1.0.dev0+f27feffa3d44", None, ("3.1.0", "3.0.0")),
        ("IREE v3.0.0-210-gf27feffa3d", None, ("3.1.0", "3.0.0")),
        ("Built from f27feffa3d, a little after 3.0.", None, ("3.1.0", "3.0.0")),
        ("Fails at f27feffa3d. Fixed in 3.1.0.", None, ("3.0.0",)),
        ("IREE 3.10.0rc20260120", None, ("3.11.0", "3.10.0")),
        ("### Version information\n\n5365054", None, ("3.8.0", "3.7.0")),
        ("### Version information\n\n5365055", JANUARY, ("3.1.0", "3.2.0")),
        ("IREE 3.12rc", None, ("3.12.0", "3.11.0")),
        ("IREE 3.15.0rc20261201", None, ("3.14.0",)),
        ("IREE candidate-20240828.999", None, ("3.0.0",)),
        ("Fails on main.", JANUARY, ("3.2.0", "3.1.0")),
        ("At commit 0123abc.", JANUARY, ("3.2.0", "3.1.0")),
        ("It fails.", JANUARY, ("3.1.0", "3.2.0")),
        ("Works on 3.1 but fails on main.", JANUARY, ("3.2.0",)),
        ("Works on 3.9 and 3.10, but fails on main.", None, ("3.14.0", "3.11.0")),
        ("Works on 3.14 but fails on main.", date(2026, 12, 1), ("3.14.0",)),
        ("It fails.", None, ("3.14.0", "3.13.0")),
        ("Fails on IREE 3.5, and at f27feffa3d.", JANUARY, ()),
    ],
)
def test_a_build_that_is_no_release_gives_those_on_either_side(text, filed, candidates):
    assert read_report(text, filed=filed).candidates == candidates


@pytest.mark.parametrize("text", ["IREE 3.11.0rc20260316", "Built at commit e4a3b0405d7d."])
def test_the_build_that_a_release_was_made_from_is_that_release(text):
    report = read_report(text)
    assert (report.iree, report.candidates) == ("3.11.0", ())
