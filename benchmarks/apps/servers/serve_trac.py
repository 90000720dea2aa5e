"""Stock Trac, as behind a web server that has signed its administrator in."""

import json
import sys
import threading
from pathlib import Path

from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Ticket
from trac.web.main import dispatch_request
from trac.web.standalone import TracHTTPRequestHandler, TracHTTPServer
from trac.wiki.model import WikiPage

USER = "admin"


def create(folder: str, seed: dict) -> None:
    env = Environment(folder, create=True, options=[("project", "name", "Orchard"), ("logging", "log_type", "none")])
    PermissionSystem(env).grant_permission(USER, "TRAC_ADMIN")
    page = WikiPage(env, "WikiStart")
    page.text = "= Orchard =\nThe team's tracker."
    page.save(USER, "")
    for fields in seed["tickets"]:
        ticket = Ticket(env)
        ticket.populate({"reporter": "rita", "status": "new", **fields})
        ticket.insert()
    env.shutdown()


def main(folder: str, seed: str) -> None:
    project = str(Path(folder, "project"))
    create(project, json.loads(seed))

    def application(environ: dict, start_response: object) -> object:
        environ.update({"trac.env_path": project, "REMOTE_USER": USER})
        return dispatch_request(environ, start_response)

    TracHTTPRequestHandler.log_message = lambda *_: None
    TracHTTPRequestHandler.disable_nagle_algorithm = True
    server = TracHTTPServer(("127.0.0.1", 0), application, None, [project], use_http_11=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
