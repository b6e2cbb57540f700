import os

import pytest

from passblame.compiler.toolchain import (
    available_releases,
    check_version,
    known_releases,
    resolve_version,
    version_key,
)
from passblame.errors import RequestError, SetupError
from passblame.sandbox.settings import size_setting


@pytest.mark.parametrize(
    ("text", "version"),
    [("3.12", "3.12.0"), (" v3.12.0\n", "3.12.0"), ("3.7.1", "3.7.1"), ("3.40", "3.40.0")],
)
def test_a_version_is_spelled_in_full(text, version):
    assert check_version(text) == version


@pytest.mark.parametrize(
    "text", ["", "latest", "2.9.0", "0.1", "3.5.7", "3.12.0rc1", "../3.12.0", "3.12.0 --x", "٣.١٢"]
)
def test_anything_else_is_refused_with_the_list(text):
    with pytest.raises(RequestError, match=r"3\.0\.0, 3\.1\.0.*3\.14\.0") as refusal:
        check_version(text)
    assert refusal.value.field == "iree"


def test_builds_sort_among_releases():
    ordered = ["3.9.0", "3.10.0rc20260101", "3.10.0", "3.15.0.dev0+abc", "local"]
    assert sorted(ordered[2:] + ordered[:2], key=version_key) == ordered


def test_the_index_adds_only_releases_that_can_be_used(index):
    for version in ("2.9.0", "3.13.1", "3.15.0", "3.16.0rc1"):
        index.publish(version)
    index.publish("3.17.0", attribute='data-yanked="broken"')
    index.publish("3.18.0", tag="cp399-cp399")
    assert set(available_releases()) - set(known_releases()) == {"3.13.1", "3.15.0"}
    assert resolve_version("3.15") == "3.15.0"
    with pytest.raises(RequestError, match=r"3\.14\.0, 3\.15\.0\."):
        resolve_version("3.17")
    assert len(index.requests) == 1


def test_without_the_index_the_last_list_stands(index, cache):
    index.publish("3.15.0")
    available_releases()
    os.utime(next(cache.glob("index-*")), (0, 0))
    index.links.clear()
    assert available_releases()[-1] == "3.15.0"
    assert len(index.requests) == 2


def test_without_any_list_the_known_releases_stand(index):
    assert available_releases() == known_releases()


@pytest.mark.parametrize(("text", "size"), [("4096", 4096), ("512m", 1 << 29), ("1.5GiB", 3 << 29)])
def test_sizes(text, size, monkeypatch):
    monkeypatch.setenv("SIZE", text)
    assert size_setting("SIZE", 1) == size


@pytest.mark.parametrize("text", ["lots", "0", "-1G", "9" * 30])
def test_a_bad_size_names_its_setting(text, monkeypatch):
    monkeypatch.setenv("SIZE", text)
    with pytest.raises(SetupError, match="SIZE"):
        size_setting("SIZE", 1)
