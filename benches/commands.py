#!/usr/bin/env python3
"""Measures the command line. Usage: commands.py NIVIS [http] [overload] [clients] [files]. Prints Markdown tables."""

import contextlib
import math
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

NIVIS = sys.argv[1]
ROOT = Path(__file__).resolve().parent.parent
ROUNDS = 7
CONNECTIONS = "32"
LARGE_BATCH = 100_000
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


def serve(flags: str = "") -> contextlib.AbstractContextManager[tuple[int, int]]:
    store = tempfile.mkdtemp(dir=Path.cwd())
    return server(NIVIS, "serve", "--listen", "127.0.0.1:{port}", "--store", store, *flags.split())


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


class Outcome(NamedTuple):
    """What became of one request for a large batch."""

    status: int | None  # None if the client gave up.
    began: float
    ended: float
    first_id: int = 0
    last_id: int = 0


def large_batch(port: int, patience: float) -> Outcome:
    began, parts = time.monotonic(), []
    try:
        with socket.create_connection(("127.0.0.1", port), patience) as stream:
            stream.sendall(f"GET /ids?n={LARGE_BATCH} HTTP/1.0\r\n\r\n".encode())
            while part := stream.recv(1 << 18):
                parts.append(part)
                stream.settimeout(max(began + patience - time.monotonic(), 1e-6))
    except TimeoutError:
        return Outcome(None, began, time.monotonic())
    ended = time.monotonic()
    head, _, start = b"".join(parts[:3]).partition(b"\r\n\r\n")
    assert sum(map(len, parts)) == len(head) + 4 + number_after("content-length:", head.decode())
    if (status := int(head.split()[1])) != 200:
        return Outcome(status, began, ended)
    return Outcome(200, began, ended, int(start[:30].split()[0]), int(b"".join(parts[-2:])[-30:].split()[-1]))


def batches_a_second(outcomes: list[Outcome]) -> float:
    served = sorted((outcome for outcome in outcomes if outcome.status == 200), key=lambda one: one.first_id)
    assert all(a.last_id < b.first_id for a, b in zip(served, served[1:])), "two batches overlap"
    return len(served) / (max(one.ended for one in outcomes) - min(one.began for one in outcomes))


def at_full_speed(port: int, askers: int, seconds: float) -> list[Outcome]:
    """Each client asks again as soon as it has its reply."""
    end = time.monotonic() + seconds

    def keep_asking(_: int) -> list[Outcome]:
        outcomes = []
        while time.monotonic() < end:
            outcomes.append(large_batch(port, 30))
        return outcomes

    with ThreadPoolExecutor(askers) as pool:
        return [outcome for some in pool.map(keep_asking, range(askers)) for outcome in some]


def at_rate(port: int, rate: float, seconds: float) -> list[Outcome]:
    """Clients come at this rate whatever the server does, and give up after 2 s."""
    began, requests = time.monotonic(), []
    with ThreadPoolExecutor(1000) as pool:
        for index in range(round(rate * seconds)):
            time.sleep(max(began + index / rate - time.monotonic(), 0))
            requests.append(pool.submit(large_batch, port, 2))
    return [request.result() for request in requests]


def overload() -> None:
    print("\n| Flags | Capacity, IDs a second | Delivered, of the capacity | Requests refused | Gave up | Time to refuse |")
    print("|---|---|---|---|---|---|")
    for flags, askers in [("--layout js-safe --node 1", 2), ("--node 1", 4), ("--node-count 16", 4)]:
        capacities, shares, outcomes = [], [], []
        with serve(flags) as (port, _):
            for _ in range(3):
                capacities.append(batches_a_second(at_full_speed(port, askers, 3)))
                overloaded = at_rate(port, 1.5 * capacities[-1], 10)
                shares.append(batches_a_second(overloaded) / capacities[-1])
                outcomes += overloaded
        refusals = [one.ended - one.began for one in outcomes if one.status == 503]
        gave_up = sum(one.status is None for one in outcomes)
        print(
            f"| `{flags}` | {median(capacities) * LARGE_BATCH:,.0f} | {median(shares):.0%} "
            f"| {len(refusals):,} of {len(outcomes):,} | {gave_up} | {median(refusals or [math.nan]) * 1000:.1f} ms |"
        )


def clients() -> None:
    run("javac", "-d", ".", f"{ROOT}/examples/clients/NivisClient.java", f"{ROOT}/benches/clients/Time.java")
    programs = {"Node": ["node", f"{ROOT}/benches/clients/time.mjs"], "Java": ["java", "-cp", ".", "Time"]}
    ids_by_batch_size = {1: 2000, 1000: 1_000_000}
    nanos: dict[tuple[str, int], list[float]] = {}
    with serve() as (port, _):
        for _ in range(3):
            for name, program in programs.items():
                for size, count in ids_by_batch_size.items():
                    printed = run(*program, f"http://127.0.0.1:{port}", str(size), str(count))
                    nanos.setdefault((name, size), []).append(float(printed))
    print("\n| Client | Time for each ID, with `batchSize` 1 | With the default of 1,000 | Times faster |")
    print("|---|---|---|---|")
    for name in programs:
        single, batched = (nanos[name, size] for size in ids_by_batch_size)
        ratio = median(a / b for a, b in zip(single, batched))
        print(f"| {name} | {median(single) / 1000:,.0f} µs | {median(batched) / 1000:.1f} µs | {ratio:,.0f} |")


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
    commands = ["decode --column order_id", "decode --column order_id --append", "backfill --store none --node 1 --column created"]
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
        {"http": http, "overload": overload, "clients": clients, "files": files}[section]()
