import hashlib
import hmac
import json
import uuid
from itertools import count

import httpx

from tests.service.github.fake import REPOSITORY
from tests.service.support import TINY

SECRET = "a webhook secret"
REPORT = (
    f"Fails on IREE 3.14.\n```mlir\n{TINY}```\n"
    "`iree-compile a.mlir --iree-hal-target-backends=vmvx`, then `iree-run-module --input=1`"
)
LINK = "https://github.com/user-attachments/files/1/a.mlir"
_comment_ids = count(2**32)


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def issue_event(action="opened", *, issue=7, body=REPORT, by="reporter", repository=REPOSITORY):
    return {
        "action": action,
        "repository": {"full_name": repository},
        "sender": user(by),
        "issue": {
            "number": issue,
            "html_url": f"https://github.com/{repository}/issues/{issue}",
            "title": "It goes wrong",
            "body": body,
            "user": user(by),
        },
    }


def command_event(text="/passblame", *, by="lead", association="MEMBER", **issue):
    comment = {"id": next(_comment_ids), "body": text, "user": user(by)}
    comment["author_association"] = association
    return issue_event("created", **issue) | {"comment": comment, "sender": user(by)}


def event_name(event):
    return "issue_comment" if "comment" in event else "issues"


def deliver(http, event, *, secret=SECRET, delivery=None, name=None):
    body = event if isinstance(event, bytes) else json.dumps(event).encode()
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    headers = {
        "X-GitHub-Event": name or event_name(event),
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={signature}",
        "Content-Type": "application/json",
    }
    return http.post("/github/webhook", content=body, headers=headers)


def served(text):
    """A download's reply. It is read as a stream."""
    return httpx.Response(200, content=iter([text.encode()]))
