"""Running the app: the worker, the web server and the browser."""

import logging
import os
import socket
import sys
import webbrowser
from contextlib import suppress
from tempfile import TemporaryDirectory

import uvicorn

from fieldmark.app import web
from fieldmark.app.project import Project
from fieldmark.app.web.guard import is_loopback
from fieldmark.store.errors import InputError

PORTS = range(7860, 7960)


def launch(
    project: Project, *, host: str, port: int | None, login: bool, open_browser: bool
) -> None:
    login = login or not is_loopback(host)
    if login and not project.store.accounts.names():
        raise InputError(
            f"Serving on {host} needs a login, and this project has no users. "
            "Add each expert with 'fieldmark user PROJECT NAME'."
        )
    with (
        _listen(host, port) as listener,
        project.store.running_app(listener.getsockname()[1]),
        project.running_jobs(),
        TemporaryDirectory(prefix="fieldmark-", ignore_cleanup_errors=True) as private,
    ):
        # For uploads and downloads. Gradio's own folder is open to every user of the computer.
        os.environ["GRADIO_TEMP_DIR"] = private
        # The server's sums are small, and idle threads would spin on the worker's cores.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
        # Saving a label should not queue for long behind a thread that prepares suggestions.
        sys.setswitchinterval(0.001)
        server = web.server.create_server(project, login=login)
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://{f'[{name}]' if ':' in name else name}:{listener.getsockname()[1]}"
        print(
            f"Fieldmark is at {url} (stop it with Ctrl+C; labels are saved as you go)", flush=True
        )
        if open_browser:
            webbrowser.open(url)
        config = uvicorn.Config(server, log_level="warning", timeout_graceful_shutdown=1)
        running = uvicorn.Server(config)
        # Open tabs are cut off on the way out, which is no error to tell of.
        logging.getLogger("uvicorn.error").addFilter(lambda _: not running.should_exit)
        with suppress(KeyboardInterrupt):
            running.run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [port] if port else PORTS:
        try:
            listener = socket.create_server((host, candidate), family=family)
        except OSError as error:
            reason = os.strerror(error.errno or 0)
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"Cannot listen on {host}, port {candidate}: {reason}. Try another --port.")
