"""Real databases, and a place from which a test runs programs against them."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import psycopg
import pymysql
import pytest
from support import NOBODY, ODD_PASSWORD, PATIENCE, PROGRAMS, free_port, wait_until

import nivis


def postgres_program(name):
    """Debian keeps these off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(found[-1]) if found else name


@pytest.fixture(scope="session")
def postgres():
    """The server's URL."""
    folder, port = tempfile.mkdtemp(), free_port()
    options = {"cwd": folder, "stdout": subprocess.DEVNULL}
    if os.getuid() == 0:
        os.chown(folder, NOBODY, NOBODY)
        options |= {"user": NOBODY, "group": NOBODY}
    Path(folder, "password").write_text("hunter2")
    initdb = "-D data -U app --pwfile password -A md5 -E UTF8 --no-locale --no-sync"
    subprocess.run([postgres_program("initdb"), *initdb.split()], check=True, **options)
    flags = f"-D data -h 127.0.0.1 -p {port} -k {folder} -c fsync=off"
    server = subprocess.Popen([postgres_program("postgres"), *flags.split()], **options)
    url = f"postgres://app:hunter2@127.0.0.1:{port}/postgres"

    def answers():
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(url):
            return True

    try:
        wait_until(answers)
        yield url
    finally:
        server.send_signal(signal.SIGQUIT)
        server.wait()
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def mariadb():
    """The server's port and socket. The user `app` has all rights."""
    folder, port = tempfile.mkdtemp(), free_port()
    options = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    if os.getuid() == 0:
        os.chown(folder, NOBODY, NOBODY)
        options |= {"user": NOBODY, "group": NOBODY}
    flags = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
    flags += ["--skip-name-resolve"]
    subprocess.run(["mariadb-install-db", *flags, "--skip-test-db"], check=True, **options)
    Path(folder, "init.sql").write_text(f"GRANT ALL ON *.* TO app IDENTIFIED BY '{ODD_PASSWORD}';")
    flags += ["--bind-address=127.0.0.1", f"--port={port}", f"--socket={folder}/socket"]
    program = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
    server = subprocess.Popen([program, *flags, f"--init-file={folder}/init.sql"], **options)

    def answers():
        assert server.poll() is None
        with contextlib.suppress(pymysql.OperationalError):
            pymysql.connect(host="127.0.0.1", port=port, user="app", password=ODD_PASSWORD).close()
            return True

    try:
        wait_until(answers)
        yield port, f"{folder}/socket"
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(folder)


@pytest.fixture
def silent_store():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"postgres://app@127.0.0.1:{listener.getsockname()[1]}/shop"


@pytest.fixture(autouse=True)
def clean_process(monkeypatch):
    # Importing nivis.django sets it.
    monkeypatch.setattr(nivis._default.generator, "framework", None)
    for name in [name for name in os.environ if name.startswith("NIVIS_")]:
        monkeypatch.delenv(name)
    yield
    monkeypatch.undo()
    nivis.close()
    nivis.configure()


class Site:
    """A folder and an empty database, which is the store of the programs that it starts."""

    def __init__(self, folder, url):
        self.folder, self.url, self.started = folder, url, []
        path = os.pathsep.join([str(PROGRAMS), *filter(None, [os.environ.get("PYTHONPATH")])])
        self.env = os.environ | {"NIVIS_STORE": url, "PYTHONPATH": path}

    def start(self, *arguments, **options):
        options = {"cwd": self.folder, "env": self.env, "start_new_session": True} | options
        self.started.append(subprocess.Popen([sys.executable, *arguments], text=True, **options))
        return self.started[-1]

    def run(self, *arguments, status=0):
        """The standard output of a program that must end with this status."""
        program = self.start(*arguments, stdout=subprocess.PIPE)
        output, _ = program.communicate(timeout=PATIENCE)
        assert program.returncode == status, output
        return output

    def script(self, text, status=0):
        (self.folder / "script.py").write_text(textwrap.dedent(text))
        return self.run("script.py", status=status)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(textwrap.dedent(text))

    def sql(self, query):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(query)
            return cursor.fetchall() if cursor.description else None

    def leases(self):
        """The fields of each node's record."""
        rows = self.sql("SELECT value FROM nivis.nivis_leases WHERE key LIKE 'node-%'")
        return [dict(field.split("=", 1) for field in value.split()) for (value,) in rows]

    def holders(self):
        """The process of each node that is held."""
        held = [lease for lease in self.leases() if lease["token"] != "none"]
        return [int(lease["holder"].rpartition(":")[2]) for lease in held]

    def seconds_until_all_are_free(self):
        ends = [int(lease["ceiling"]) / 1000 for lease in self.leases() if lease["token"] != "none"]
        return max(ends, default=0) - time.time()


@pytest.fixture
def site(postgres, tmp_path, clean_process):
    site = Site(tmp_path, postgres)
    site.sql("DROP SCHEMA IF EXISTS public, nivis CASCADE; CREATE SCHEMA public")
    yield site
    for program in site.started:
        # Each has a process group of its own, which also holds its workers.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(program.pid, signal.SIGKILL)
        program.wait()
