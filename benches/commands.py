#!/usr/bin/env python3
"""Measures the command line. Usage: commands.py NIVIS [http] [files]. Prints Markdown tables."""

import contextlib
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

NIVIS = sys.argv[1]
ROUNDS = 7
CONNECTIONS = "32"
# Makes wrk keep the replies, in a run that is not timed.
KEEP_REPLIES = 'out = io.open("ids", "w"); function response(_, _, body) out:write(body, "\\n"); out:flush() end'


def run(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def number_after(label: str, text: str) -> float:
    return float(re.findall(label + r"\s*(-?[\d.]+)", text)[0])


@contextlib.contextmanager
def server(*command: str) -> Iterator[tuple[int, int]]:
    """Starts a server on a free port of loopback, and gives its port and process id."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    arguments = [word.format(port=port) for word in command]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            time.sleep(1)
            yield port, process.pid
        finally:
            process.terminate()


def serve() -> contextlib.AbstractContextManager[tuple[int, int]]:
    return server(NIVIS, "serve", "--listen", "127.0.0.1:{port}", "--store", "./leases", "--node-count", "16")


def wrk(port: int, path: str, seconds: int, *more: str) -> float:
    report = run("wrk", "-t1", "-c", CONNECTIONS, f"-d{seconds}s", *more, f"http://127.0.0.1:{port}{path}")
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return number_after("Requests/sec:", report)


def seconds_ahead(port: int) -> float:
    metrics = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics").read().decode()
    return number_after("\nnivis_skew_seconds{.*}", metrics)


def http() -> None:
    ids_a_request = {"/live": 0, "/id": 1, "/ids?n=1000": 1000, "Redis INCR": 1}
    rates: dict[str, list[float]] = {name: [] for name in ids_a_request}
    ahead = 0.0
    redis_server = server("redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", "")
    with serve() as (port, _), redis_server as (redis, _):
        for _ in range(ROUNDS):
            for path in list(ids_a_request)[:-1]:
                rates[path].append(wrk(port, path, 2))
                ahead = max(ahead, seconds_ahead(port))
            report = run("redis-benchmark", "-p", str(redis), "-c", CONNECTIONS, "-n", "200000", "-t", "incr", "--csv")
            rates["Redis INCR"].append(number_after('"INCR","', report))
        Path("keep.lua").write_text(KEEP_REPLIES)
        ids: list[str] = []
        for path in ["/id", "/ids?n=1000"]:
            wrk(port, path, 1, "-s", "keep.lua")
            ids += Path("ids").read_text().split()
    print("| Request | Requests a second | Of the empty route's | IDs a second |\n|---|---|---|---|")
    for name, count in ids_a_request.items():
        rate, share = median(rates[name]), median(a / b for a, b in zip(rates[name], rates["/live"]))
        print(f"| `{name}` | {rate:,.0f} | {share:.0%} | {rate * count:,.0f} |")
    print(f"\n{len(ids) - len(set(ids))} duplicates in {len(ids):,} IDs; at most {ahead * 1000:.0f} ms ahead.")
    with serve() as (port, pid):
        for seconds in [1, 9]:
            requests = sum(wrk(port, path, seconds) * seconds for path in ["/id", "/ids?n=1000"])
            peak = number_after("VmHWM:", Path(f"/proc/{pid}/status").read_text())
            print(f"Peak memory after {requests:,.0f} more requests: {peak / 1024:.1f} MiB.")


def timed(*arguments: str) -> tuple[float, float]:
    """Seconds and peak megabytes of one run, which writes to the file "out"."""
    with open("out", "w") as out:
        command = ["time", "-o", "time", "-f", "%e %M", NIVIS, *arguments]
        subprocess.run(command, check=True, stdout=out, stderr=subprocess.DEVNULL)
    seconds, kilobytes = map(float, Path("time").read_text().split())
    return seconds, kilobytes * 1024 / 1e6


def files() -> None:
    sizes, chance = [1_000_000, 10_000_000], random.Random(1)
    for rows in sizes:
        with open(f"{rows}.csv", "w") as table:
            table.write("order_id,item,created\n")
            for _ in range(rows):
                millis = chance.randrange(1_400_000_000_000, 1_700_000_000_000)
                table.write(f'{(millis - 1_288_834_974_657) << 22 | chance.getrandbits(22)},"tea, green",{millis}\n')
    commands = ["decode --column order_id", "decode --column order_id --append", "backfill --node 1 --column created"]
    results: dict[tuple[str, int], list[tuple[float, float]]] = {}
    for _ in range(3):
        for command in commands:
            for rows in sizes:
                result = timed(*command.split(), "--layout", "twitter", "--file", f"{rows}.csv")
                results.setdefault((command, rows), []).append(result)
    assert run("sh", "-c", "sort -u out | wc -l").strip() == str(sizes[-1]), "the back-fill repeated an ID"
    print("\n| Command | 1 million rows | Memory | 10 million rows | Memory |\n|---|---|---|---|---|")
    for command in commands:
        runs = (zip(*results[command, rows]) for rows in sizes)
        cells = (f"{median(seconds):.2f} s | {max(megabytes):.0f} MB" for seconds, megabytes in runs)
        print(f"| `{command}` | {' | '.join(cells)} |")


with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for section in sys.argv[2:]:
        {"http": http, "files": files}[section]()
