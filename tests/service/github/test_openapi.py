"""The fake is only worth something if its checks can fail."""

import pytest
from jsonschema import ValidationError

from tests.service.github.openapi import Operation

COMMENTS = "/repos/a/b/issues/1/comments"


def test_a_wrong_request_is_caught():
    with pytest.raises(AssertionError, match="GitHub has no"):
        Operation("PUT", COMMENTS)
    with pytest.raises(ValidationError):
        Operation("POST", COMMENTS).check_request({}, {"text": "x"})
    with pytest.raises(AssertionError, match="no parameter"):
        Operation("GET", COMMENTS).check_request({"limit": "1"}, None)


def test_a_wrong_reply_is_caught():
    with pytest.raises(ValidationError):
        Operation("POST", COMMENTS).reply(201, {"id": "one"})
    with pytest.raises(KeyError):
        Operation("POST", COMMENTS).reply(200, {"id": 1})
