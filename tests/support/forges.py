"""A loopback server with the parts of GitHub's and GitLab's REST APIs that reviews are read from.

It follows their documentation: the fields, the two ways to send a token, the paging headers, and 404 for a stranger.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "reads-the-reviews-7c1d"
REPOSITORY = "/repos/shop/api"
PROJECT = "/api/v4/projects/1"
MERGE_REQUEST = f"{PROJECT}/merge_requests/7"
USERS = {"author": 1, "maintainer": 2, "reader": 3, "stranger": 4, "project_1_bot_9f": 5}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.server.asked.append(url.path)
        on_gitlab = url.path.startswith("/api/v4/")
        sent = self.headers["PRIVATE-TOKEN"] if on_gitlab else self.headers["Authorization"]
        answer, headers = self.server.routes.get(url.path, 404), {}
        if sent != (TOKEN if on_gitlab else f"Bearer {TOKEN}"):
            answer = 401
        if isinstance(answer, list):
            answer, headers = self._page(answer, url, on_gitlab)
        status, answer = (answer, {"message": f"no, {sent}"}) if isinstance(answer, int) else (200, answer)
        body = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body), "Location": "/elsewhere"}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _page(self, rows, url, on_gitlab):
        """A number among the rows is the status of the page that it falls on."""
        query = {key: int(values[0]) for key, values in parse_qs(url.query).items()}
        size, page = min(query.get("per_page", 20 if on_gitlab else 30), 100), query.get("page", 1)
        shown, headers = rows[(page - 1) * size : page * size], {}
        if rows[page * size :]:
            headers["Link"] = f'<{self.server.url}{url.path}?per_page={size}&page={page + 1}>; rel="next"'
        if on_gitlab:
            headers["X-Next-Page"] = page + 1 if headers else ""
        return next((row for row in shown if isinstance(row, int)), shown), headers

    def log_message(self, *_):
        pass


@contextmanager
def forge_server():
    """Its `routes` map a path to JSON, to raw bytes or to a status, and `asked` lists the paths that were asked."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", []
        server.routes = {
            f"{REPOSITORY}/issues/7/events": [],
            f"{REPOSITORY}/collaborators/author/permission": {"permission": "admin", "role_name": "admin"},
            f"{REPOSITORY}/collaborators/maintainer/permission": {
                "permission": "write",
                "role_name": "maintain",
            },
            f"{REPOSITORY}/collaborators/reader/permission": {"permission": "read", "role_name": "triage"},
            MERGE_REQUEST: {"iid": 7, "author": gitlab_user("author")},
        }
        for name, level in {"author": 50, "maintainer": 30, "reader": 20, "project_1_bot_9f": 40}.items():
            server.routes[f"{PROJECT}/members/all/{USERS[name]}"] = gitlab_user(name) | {
                "access_level": level
            }
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def at(hour):
    return f"2026-03-01T{hour:02}:00:00Z"


def review(commit, state="APPROVED", by="maintainer", hour=12):
    user = by and {"login": by, "type": "Bot" if by.endswith("[bot]") else "User"}
    return {"user": user, "state": state, "commit_id": commit, "submitted_at": at(hour)}


def pull_request(head, base):
    """From a fork, whose branch is called main too."""
    return {
        "number": 7,
        "user": {"login": "author"},
        "head": {"ref": "main", "sha": head, "repo": {"full_name": "author/api"}},
        "base": {"ref": "main", "sha": base, "repo": {"full_name": "shop/api"}},
    }


def on_github(server, folder, event):
    (folder / "event.json").write_text(json.dumps(event | {"repository": {"default_branch": "main"}}))
    return {
        "CI": "true",
        "GATE_TOKEN": TOKEN,
        "GITHUB_API_URL": server.url,
        "GITHUB_REPOSITORY": "shop/api",
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
    }


def gitlab_user(name):
    return {"id": USERS[name], "username": name, "state": "active"}


def on_gitlab(server, base):
    """A merge request's pipeline in a fork."""
    return {
        "CI": "true",
        "GATE_TOKEN": TOKEN,
        "CI_API_V4_URL": f"{server.url}/api/v4",
        "CI_PROJECT_ID": "2",
        "CI_MERGE_REQUEST_PROJECT_ID": "1",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
    }
