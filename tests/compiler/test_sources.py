import json
import re

import pytest

from passblame.compiler.sources import history_of, source_of
from passblame.render.comment import comment
from passblame.render.text import terminal
from passblame.verdict import Culprit, Outcome, Source, Verdict
from tests.analysis.support import CASES

EMPLACE = "iree-stream-emplace-allocations"
PATH = "compiler/src/iree/compiler/Dialect/Stream/Transforms/EmplaceAllocations.cpp"


def test_every_labelled_pass_of_irees_has_its_file():
    labels = [json.loads(path.read_text()) for path in CASES.rglob("case.json")]
    named = {
        (accept[role], label["iree"])
        for label in labels
        for accept in label["accept"]
        for role in ("pass", "trigger")
        if (accept.get(role) or "").startswith("iree-")
    }
    assert len(named) > 30
    assert [one for one in sorted(named) if source_of(*one) is None] == []


@pytest.mark.parametrize(
    ("release", "tag"),
    [("3.4.0", "v3.4.0"), ("3.8.0rc20250910", "iree-3.8.0rc20250910"), ("0.dev1", "main")],
)
def test_the_link_is_at_the_releases_tag(release, tag):
    url = f"https://github.com/iree-org/iree/blob/{tag}/{PATH}"
    assert source_of(EMPLACE, release) == Source(path=PATH, url=url)


def test_other_projects_passes_are_in_their_submodules():
    assert source_of("cse", "3.14.0").path == "third_party/llvm-project/mlir/lib/Transforms/CSE.cpp"
    assert "github.com/llvm/torch-mlir/" in source_of("convert-torch-to-linalg", "3.14.0").url
    assert source_of("no-such-pass", "3.14.0") is None


def test_llvms_passes_are_linked_at_the_commit_that_the_release_is_built_with():
    old, new = (source_of("convert-vector-to-scf", release) for release in ("3.0.0", "3.11.0"))
    assert old.path == "third_party/llvm-project/mlir/lib/Conversion/VectorToSCF/VectorToSCF.cpp"
    assert re.match(r"https://github.com/iree-org/llvm-project/blob/[0-9a-f]{40}/mlir/", old.url)
    assert old.url != new.url


def test_the_history_runs_from_the_good_release_to_the_bad_one():
    link = f"https://github.com/iree-org/iree/commits/v3.8.0/{PATH}?since=2025-09-04"
    assert history_of(EMPLACE, "3.7.1", "3.8.0") == link
    assert history_of("cse", "3.7.0", "3.8.0") is None


def test_a_comment_links_the_file_and_no_other_place():
    def verdict(source):
        culprit = Culprit(name=EMPLACE, phase="stream", run=1, confirmed=True, source=source)
        return Verdict(outcome=Outcome.PASS_DIVERGED, summary="Wrong.", culprit=culprit)

    source = source_of(EMPLACE, "3.4.0")
    assert f"[`EmplaceAllocations.cpp`]({source.url})" in comment(verdict(source))
    assert source.url in terminal(verdict(source))
    for name in ("cse", "convert-torch-to-linalg", "stablehlo-refine-shapes"):
        other = source_of(name, "3.4.0")
        assert f"({other.url})" in comment(verdict(other))
    assert "example" not in comment(verdict(Source(path=PATH, url="https://example.com/x")))
