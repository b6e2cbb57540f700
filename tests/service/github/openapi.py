"""GitHub's published OpenAPI description, from its npm package and cached outside the tree."""

import json
import os
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from jsonschema import Draft4Validator

VERSION = "24.0.0"
_MEMBER = "package/generated/api.github.com.json"
_BLANKS = {"string": "x", "integer": 1, "number": 1, "boolean": False, "array": [], "object": {}}


@cache
def description():
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "passblame-tests"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"github-openapi-{VERSION}.json"
    with FileLock(folder / "github-openapi.lock"):
        if not path.exists():
            _download(path)
    return json.loads(path.read_bytes())


def _download(path):
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        try:
            npm = ["npm", "pack", "--ignore-scripts", f"@octokit/openapi@{VERSION}"]
            subprocess.run(npm, cwd=scratch, check=True, capture_output=True, timeout=300)
        except (OSError, subprocess.SubprocessError) as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"npm pack failed: {error}")
        with tarfile.open(next(Path(scratch).glob("*.tgz")), "r|gz") as package:
            member = next(member for member in package if member.name == _MEMBER)
            Path(scratch, "whole").write_bytes(package.extractfile(member).read())
        Path(scratch, "whole").rename(path)


def resolved(node):
    """Plain JSON Schema: references are followed, and OpenAPI's `nullable` is spelt out."""
    if isinstance(node, list):
        return [resolved(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        _, _, section, name = node["$ref"].split("/")
        return resolved(description()["components"][section][name])
    plain = {key: resolved(value) for key, value in node.items() if key != "examples"}
    return {"anyOf": [{"type": "null"}, plain]} if node.get("nullable") is True else plain


def filled(schema, given):
    """`given`, with a blank for each required field that the fake does not care about."""
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        # Where null is a choice, it comes first.
        nullable = choices[0] == {"type": "null"}
        return filled(choices[nullable and given is not None], given)
    if isinstance(given, list):
        return [filled(schema["items"], item) for item in given]
    if "properties" in schema:
        given = given or {}
        names = {*schema.get("required", ()), *given}
        return {name: filled(schema["properties"][name], given.get(name)) for name in names}
    if given is not None:
        return given
    return schema["enum"][0] if "enum" in schema else _BLANKS.get(schema.get("type"))


@cache
def _templates():
    by_specificity = sorted(description()["paths"], key=lambda template: template.count("{"))
    return [(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", path), path) for path in by_specificity]


class Operation:
    """One documented call. Its methods raise where a request or a reply departs from it."""

    def __init__(self, method, path):
        depth = path.count("/")
        for pattern, template in _templates():
            close = template.count("/") == depth and "-" not in "".join(
                re.findall("{.*?}", template)
            )
            documented = close and method.lower() in description()["paths"][template]
            if documented and (found := re.fullmatch(pattern, path)):
                self.arguments = found.groupdict()
                self._spec = _operation(template, method.lower())
                self.id = self._spec["operationId"]
                return
        raise AssertionError(f"GitHub has no {method} {path}")

    def check_request(self, query, body):
        parameters = {p["name"]: p["schema"] for p in self._spec.get("parameters", ())}
        for name, value in (self.arguments | query).items():
            assert name in parameters, f"{self.id} has no parameter {name}"
            integer = parameters[name]["type"] == "integer"
            Draft4Validator(parameters[name]).validate(int(value) if integer else value)
        if "requestBody" in self._spec:
            schema = self._spec["requestBody"]["content"]["application/json"]["schema"]
            Draft4Validator(schema).validate(body)
            assert set(body) <= set(schema["properties"]), f"unknown fields for {self.id}"
        else:
            assert body is None

    def reply(self, status, given):
        # Any call can meet these, and the description lists them for only a few.
        if status >= 400 and str(status) not in self._spec["responses"]:
            assert status in (401, 403, 404, 429) or status >= 500, f"{self.id} gives no {status}"
            schema = resolved({"$ref": "#/components/schemas/basic-error"})
        else:
            schema = self._spec["responses"][str(status)]["content"]["application/json"]["schema"]
        body = filled(schema, given)
        Draft4Validator(schema).validate(body)
        return body


@cache
def _operation(template, method):
    return resolved(description()["paths"][template][method])
