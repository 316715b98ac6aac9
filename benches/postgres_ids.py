#!/usr/bin/env python3
"""Measures nivis_next_id() beside nextval and Instagram's function, and prints a Markdown table.

Usage: postgres_ids.py NIVIS. It starts a PostgreSQL of its own, and needs Linux's /proc.
POSTGRES_BIN names the folder of PostgreSQL's programs, if they are not Debian's.
"""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

DEFAULTS = {"plain": "nextval('plain_ids')", "instagram": "instagram_id()", "nivis": "nivis_next_id()"}
# The method and the kinds of statement that Instagram published: the time, a shard, and a sequence modulo 1,024.
PEERS = """
CREATE SEQUENCE plain_ids;
CREATE SEQUENCE instagram_ids;
CREATE FUNCTION instagram_id() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  counter bigint;
  millis bigint;
BEGIN
  SELECT nextval('instagram_ids') % 1024 INTO counter;
  SELECT floor(extract(epoch FROM clock_timestamp()) * 1000) INTO millis;
  RETURN ((millis - 1314220021721) << 23) | (7 << 10) | counter;
END $$;
"""


@dataclass(frozen=True)
class Load:
    """In each round, each default has one turn, in which the sessions share `statements` inserts."""

    name: str
    rounds: int
    sessions: int
    statements: int
    rows_each: int = 1
    rate: int | None = None
    synchronous_commit: str = "on"


LOADS = [
    Load("Bulk, 1 session", 11, 1, 1, rows_each=10_000),
    Load("Bulk, 8 sessions", 5, 8, 8, rows_each=5_000),
    Load("Single rows, 1 session", 60, 1, 50),
    Load("Single rows, 8 sessions", 40, 8, 200),
    Load("The same, 400 a second", 30, 8, 40, rate=400),
    Load("Single rows, 200 sessions", 9, 200, 4_000),
    Load("Bulk, 200 sessions", 5, 200, 200, rows_each=200),
    Load("Single rows, 1 session, `synchronous_commit` off", 60, 1, 200, synchronous_commit="off"),
]


def program(name: str) -> str:
    folders = [path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/postgres")]
    return str(Path(os.environ.get("POSTGRES_BIN") or max(folders, default="")) / name)


def run(*command: str, text: str = "", user: str | None = None) -> str:
    return subprocess.run(command, input=text, user=user, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def psql_command() -> list[str]:
    return [program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1"]


def psql(sql: str) -> str:
    return run(*psql_command(), text=sql)


@contextlib.contextmanager
def postgres(folder: str) -> Iterator[None]:
    """A server with its default settings but more connections, on a socket in the folder."""
    user = "nobody" if os.geteuid() == 0 else None
    if user:
        shutil.chown(folder, user)
    os.environ.update(PGHOST=folder, PGPORT="5432", PGUSER="nivis", PGDATABASE="postgres")
    run(program("initdb"), "-D", "data", "-U", "nivis", "-A", "trust", "--no-locale", "--no-sync", user=user)
    command = [program("postgres"), "-D", "data", "-h", "", "-k", folder, "-N", "250"]
    with subprocess.Popen(command, user=user, stderr=subprocess.DEVNULL) as server:
        try:
            while subprocess.run([program("pg_isready"), "-q"], check=False).returncode:
                if server.poll() is not None:
                    sys.exit("PostgreSQL did not start")
                time.sleep(0.1)
            # A superuser is spared the checks of rights, which cost more the more a default calls.
            psql("CREATE ROLE app LOGIN; CREATE DATABASE shop OWNER app")
            os.environ.update(PGUSER="app", PGDATABASE="shop")
            yield
        finally:
            server.send_signal(signal.SIGQUIT)


@dataclass(frozen=True)
class Cost:
    """Microseconds for a row."""

    processor: float
    elapsed: float


class Session:
    """One connection, with a prepared insert for each table."""

    def __init__(self, client: subprocess.Popen[str], load: Load) -> None:
        assert client.stdin and client.stdout
        self.input, self.output = client.stdin, client.stdout
        rows = "VALUES (1)" if load.rows_each == 1 else f"SELECT generate_series(1, {load.rows_each})"
        self.send(f"SET synchronous_commit = {load.synchronous_commit};")
        for table in DEFAULTS:
            self.send(f"PREPARE {table} AS INSERT INTO {table} (n) {rows}; EXECUTE {table};")
        self.send("SELECT pg_backend_pid();")
        self.statistics = Path(f"/proc/{int(self.output.readline())}/schedstat")

    def send(self, sql: str) -> None:
        print(sql, file=self.input, flush=True)

    def processor_nanos(self) -> int:
        """Waits for all that was sent, and gives the time that the server's process has used."""
        self.send("\\echo")
        self.output.readline()
        return int(self.statistics.read_text().split()[0])


def measure(load: Load, sessions: list[Session], table: str) -> Cost:
    before = sum(session.processor_nanos() for session in sessions)
    began = time.perf_counter_ns()
    if load.rate:
        for index in range(load.statements):
            time.sleep(1 / load.rate)
            sessions[index % load.sessions].send(f"EXECUTE {table};")
    else:
        for session in sessions:
            session.send(f"EXECUTE {table};\n" * (load.statements // load.sessions))
    nanos = sum(session.processor_nanos() for session in sessions) - before
    rows = load.statements * load.rows_each
    return Cost(nanos / 1000 / rows, (time.perf_counter_ns() - began) / 1000 / rows)


def measure_all(load: Load) -> dict[str, list[Cost]]:
    """Turns are short and in random order, so that other work on the machine slows each default alike."""
    micros: dict[str, list[Cost]] = {table: [] for table in DEFAULTS}
    chance = random.Random(1)
    with contextlib.ExitStack() as stack:
        sessions = []
        for _ in range(load.sessions):
            client = subprocess.Popen(psql_command(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            sessions.append(Session(stack.enter_context(client), load))
        for _ in range(load.rounds):
            for table in chance.sample(list(DEFAULTS), len(DEFAULTS)):
                micros[table].append(measure(load, sessions, table))
    return micros


def compare(load: Load) -> str:
    psql(f"TRUNCATE {', '.join(DEFAULTS)}")
    micros = measure_all(load)
    repeats: dict[str, int] = {}
    for table in DEFAULTS:
        rows, distinct = map(int, psql(f"SELECT count(*), count(DISTINCT id) FROM {table}").split("|"))
        assert rows == (load.rounds * load.statements + load.sessions) * load.rows_each
        repeats[table] = rows - distinct
    assert repeats["nivis"] == 0, "nivis_next_id() repeated an ID"
    cells = [load.name, *(f"{median(cost.processor for cost in micros[table]):.1f} µs" for table in DEFAULTS)]
    for peer in ["plain", "instagram"]:
        cells.append(f"{median(a.processor / b.processor for a, b in zip(micros['nivis'], micros[peer])):.2f}")
    elapsed = median(a.elapsed / b.elapsed for a, b in zip(micros["nivis"], micros["plain"]))
    cells += ["" if load.rate else f"{elapsed:.2f}", ", ".join(map(str, repeats.values()))]
    return f"| {' | '.join(cells)} |"


def main(nivis: str) -> None:
    script = run(nivis, "layout", "default", "--sql", "postgres", "--node", "7", "--store", "none")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), postgres(folder):
        psql(script + PEERS)
        for table, default in DEFAULTS.items():
            # Not a primary key, so that repeats can be counted.
            psql(f"CREATE TABLE {table} (id bigint DEFAULT {default}, n int); CREATE INDEX ON {table} (id)")
        print(f"PostgreSQL {psql('SHOW server_version')}\n")
        print("| Inserts | `nextval` | Instagram's | nivis | Over `nextval` | Over Instagram's ", end="")
        print("| Elapsed, over `nextval` | Repeats of each |\n|---|---|---|---|---|---|---|---|")
        for load in LOADS:
            print(compare(load), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
