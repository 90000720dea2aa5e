"""Stock JupyterLab on the folder `files`, with news, update checks, the extension store and terminals turned off."""

import json
import os
import sys
import threading
from pathlib import Path


def main(folder: str, seed: str) -> None:
    files, settings = Path(folder, "files"), Path(folder, "settings")
    notifications = settings / "@jupyterlab" / "apputils-extension" / "notification.jupyterlab-settings"
    notifications.parent.mkdir(parents=True)
    notifications.write_text(json.dumps({"fetchNews": "false", "checkForUpdates": False}))
    files.mkdir()
    os.environ.update(HOME=folder, JUPYTERLAB_SETTINGS_DIR=str(settings), JUPYTERLAB_WORKSPACES_DIR=f"{folder}/spaces")

    from jupyter_server import serverapp
    from jupyterlab.labapp import LabApp
    from tornado.netutil import bind_sockets

    [probe] = bind_sockets(0, "127.0.0.1")
    port = probe.getsockname()[1]
    probe.close()
    server: serverapp.ServerApp = LabApp.initialize_server(
        argv=[
            *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}", "--log-level=CRITICAL"),
            f"--IdentityProvider.token={json.loads(seed)['token']}",
            f"--ServerApp.root_dir={files}",
            "--ServerApp.terminals_enabled=False",
            "--KernelManager.transport=ipc",
            "--FileContentsManager.delete_to_trash=False",
            "--LabApp.log_level=CRITICAL",
            "--LabApp.news_url=",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        ]
    )

    def stop_with_owner() -> None:
        sys.stdin.read()
        server.stop(from_signal=True)

    threading.Thread(target=stop_with_owner, daemon=True).start()
    server.io_loop.add_callback(lambda: print(server.port, flush=True))
    server.start()


if __name__ == "__main__":
    main(*sys.argv[1:])
