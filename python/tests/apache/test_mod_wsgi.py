"""Debian's Apache and mod_wsgi, which give each program a sub-interpreter."""

import os
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest
from support import PATIENCE, TWO_APPS, check_two_apps, free_port, listens, wait_until

import nivis

CONFIG = """
    LoadModule mpm_event_module /usr/lib/apache2/modules/mod_mpm_event.so
    LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
    LoadModule wsgi_module /usr/lib/apache2/modules/mod_wsgi.so
    ServerName localhost
    Listen 127.0.0.1:{port}
    User nobody
    Group nogroup
    PidFile pid
    ErrorLog log
    WSGISocketPrefix {folder}/socket
    WSGIPythonPath {folder}
    WSGIScriptAlias /a {folder}/a.py
    WSGIScriptAlias /b {folder}/b.py
"""
DAEMONS = """
    WSGIDaemonProcess shop processes=2 python-path={folder}
    WSGIProcessGroup shop
"""


@pytest.mark.parametrize("mode", ["", DAEMONS], ids=["embedded", "daemons"])
def test_two_programs_have_their_own_settings(site, mode):
    port = free_port()
    # Apache's user cannot read pytest's folders.
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)
        shutil.copytree(Path(nivis.__file__).parent, folder / "nivis")
        files = TWO_APPS | {"config": (CONFIG + mode).format(port=port, folder=folder)}
        for file, text in files.items():
            (folder / file).write_text(textwrap.dedent(text))
        command = ["/usr/sbin/apache2", "-d", folder, "-f", "config", "-DFOREGROUND"]
        env = {"NIVIS_STORE": site.url, "PATH": os.defpath}
        site.started.append(server := subprocess.Popen(command, env=env, start_new_session=True))
        try:
            wait_until(lambda: listens(port) or server.poll() is not None)
            check_two_apps(port)
            server.terminate()
            assert server.wait(PATIENCE) == 0
        finally:
            print(log := (folder / "log").read_text())
    assert site.holders() == [] and "Fatal" not in log and "exit signal" not in log
