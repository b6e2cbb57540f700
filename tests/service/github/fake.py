"""A GitHub on loopback that keeps comments, checks credentials, and fails when told to."""

import json
import threading
import time
import traceback
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

from tests.service.github.openapi import Operation, description

REPOSITORY = "acme/compiler"
APP_ID = "4321"
APP_LOGIN = "passblame-app[bot]"
TOKENS = {"personal-token": "trial-user", "workflow-token": "github-actions[bot]"}
NOT_FOUND = 404, {"message": "Not Found"}


@dataclass
class Fault:
    operation: str
    status: int | None
    """None drops the connection."""
    headers: dict = field(default_factory=dict)
    message: str = "Something went wrong"
    after_effect: bool = False


class FakeGitHub:
    def __init__(self, public_key):
        description()
        self.comments = {}
        self.calls = []
        self.faults = []
        self.violations = []
        self.issues = {}
        self.moves = {}
        """From the start of a path to where it has gone."""
        self.permissions = {}
        self.custom_roles = {}
        self.reactions = []
        self.tokens = dict(TOKENS)
        self._scopes = {}
        self._public_key = public_key
        self._ids = count(2**33)
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = self.next_page_url = self.redirect_url = (
            f"http://127.0.0.1:{self._server.server_port}"
        )
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_comment(self, issue, login, body, repository=REPOSITORY, **fields):
        number = fields.get("id") or next(self._ids)
        place = (repository, issue)
        self.comments[number] = {"place": place, "login": login, "body": body, "fields": fields}
        return number

    def happen(self, event, at=None):
        """Does what the event tells of, and delivers nothing."""
        issue, stamp = event["issue"], {"created_at": _stamp(at)}
        known = self.issues.setdefault(issue["number"], {"issue": issue | stamp, "events": []})
        if comment := event.get("comment"):
            fields = {name: comment[name] for name in ("id", "author_association")} | stamp
            self.add_comment(issue["number"], comment["user"]["login"], comment["body"], **fields)
        if label := event.get("label"):
            step = {"event": "labeled", "actor": event["sender"], "label": label}
            known["events"].append(step | stamp)
        return event

    def bodies(self, issue, login=None, repository=REPOSITORY):
        logins = [login] if login else [APP_LOGIN, *TOKENS.values()]
        return [
            comment["body"]
            for comment in list(self.comments.values())
            if comment["place"] == (repository, issue) and comment["login"] in logins
        ]

    def handle(self, method, target, headers, body):
        url = urlsplit(target)
        query = dict(parse_qsl(url.query))
        for old, new in self.moves.items():
            if url.path.startswith(old):
                location = self.redirect_url + new + target.removeprefix(old)
                return 301, {"message": "Moved Permanently"}, {"Location": location}
        operation = Operation(method, url.path)
        operation.check_request(query, body)
        assert headers["User-Agent"] and headers["X-GitHub-Api-Version"] == "2022-11-28"
        self.calls.append(operation.id)
        fault = next((fault for fault in self.faults if fault.operation == operation.id), None)
        if fault is None or fault.after_effect:
            token = headers["Authorization"].removeprefix("Bearer ")
            status, reply, *extra = self._answer(operation, token, query, body, url.path)
        if fault:
            self.faults.remove(fault)
            status, reply, extra = fault.status, {"message": fault.message}, [fault.headers]
        return status, status and operation.reply(status, reply), dict(*extra)

    def _answer(self, operation, token, query, body, path):
        arguments = operation.arguments
        if operation.id.startswith("apps/"):
            claims = jwt.decode(token, self._public_key, ["RS256"], issuer=APP_ID)
            assert claims["iat"] < time.time() < claims["exp"] <= time.time() + 600
        elif (login := self.tokens.get(token)) is None:
            return 401, {"message": "Bad credentials"}
        repository = f"{arguments.get('owner')}/{arguments.get('repo')}"
        if "repo" in arguments and arguments["repo"] not in self._scopes.get(
            token, [arguments["repo"]]
        ):
            return 403, {"message": "Resource not accessible by integration"}
        if body and len(body.get("body", "")) > 65536:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}
        match operation.id:
            case "apps/get-authenticated":
                return 200, {"slug": APP_LOGIN.removesuffix("[bot]")}
            case "apps/get-repo-installation":
                return 200, {"id": 77}
            case "apps/create-installation-access-token":
                assert (arguments["installation_id"], body["permissions"]) == (
                    "77",
                    {"issues": "write"},
                )
                if any(
                    f"/repos/acme/{name}/" in self.moves for name in body.get("repositories", ())
                ):
                    return 422, {"message": "There is at least one repository that does not exist"}
                self.tokens[lent := f"lent-{next(self._ids)}"] = APP_LOGIN
                if "repositories" in body:
                    self._scopes[lent] = body["repositories"]
                return 201, {"token": lent}
            case "users/get-authenticated" if login.endswith("[bot]"):
                return 403, {"message": "Resource not accessible by integration"}
            case "users/get-authenticated":
                return 200, {"login": login}
            case "repos/get-collaborator-permission-level":
                role = self.permissions.get(arguments["username"], "read")
                base = self.custom_roles.get(role, role)
                granted = {"triage": base != "read", "push": base in ("write", "admin")}
                return 200, {
                    "permission": "read" if base == "triage" else base,
                    "role_name": role,
                    "user": {"permissions": granted},
                }
            case "reactions/create-for-issue-comment":
                self.reactions.append(int(arguments["comment_id"]))
                return 201, {"content": body["content"]}
            case "issues/list-comments":
                place = (repository, int(arguments["issue_number"]))
                numbers = [n for n, comment in self.comments.items() if comment["place"] == place]
                return self._page(list(map(self._shown, numbers)), query, path)
            case "issues/list-comments-for-repo":
                # As if each had just been edited: `since` goes by that, and so filters nothing.
                numbers = [n for n, c in self.comments.items() if c["place"][0] == repository]
                return self._page(list(map(self._shown, numbers)), query, path)
            case "issues/list-for-repo":
                issues = [
                    known["issue"]
                    for known in self.issues.values()
                    if repository == REPOSITORY and (known["events"] or "labels" not in query)
                ]
                return self._page(issues, query, path)
            case "issues/get":
                known = self.issues.get(int(arguments["issue_number"]))
                return (200, known["issue"]) if known else NOT_FOUND
            case "issues/list-events":
                return self._page(
                    self.issues[int(arguments["issue_number"])]["events"], query, path
                )
            case "issues/create-comment":
                issue = int(arguments["issue_number"])
                return 201, self._shown(self.add_comment(issue, login, body["body"], repository))
            case "issues/update-comment":
                number = int(arguments["comment_id"])
                if number not in self.comments or self.comments[number]["place"][0] != repository:
                    return NOT_FOUND
                assert self.comments[number]["login"] == login, "edited someone else's comment"
                self.comments[number]["body"] = body["body"]
                return 200, self._shown(number)
        raise AssertionError(f"the bot has no need of {operation.id}")

    def _page(self, items, query, path):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        link = f'<{self.next_page_url}{path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        more = {"Link": link} if len(items) > page * size else {}
        return 200, items[(page - 1) * size : page * size], more

    def _shown(self, number):
        comment = self.comments[number]
        repository, issue = comment["place"]
        return {
            "id": number,
            "url": f"{self.url}/repos/{repository}/issues/comments/{number}",
            "issue_url": f"{self.url}/repos/{repository}/issues/{issue}",
            "body": comment["body"],
            "user": {"login": comment["login"]},
            "created_at": _stamp(),
        } | comment["fields"]


def _stamp(moment=None):
    return f"{moment or datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        fake = self.server.fake
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with fake._lock:
                status, reply, headers = fake.handle(
                    self.command, self.path, self.headers, json.loads(data) if data else None
                )
        except Exception:
            fake.violations.append(traceback.format_exc())
            status, reply, headers = 400, {}, {}
        if status is not None:
            self.send_response(status)
            for name, value in (headers | {"Content-Type": "application/json"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = _serve

    def log_message(self, *_):
        pass
