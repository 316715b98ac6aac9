"""Real servers with several workers: no repeat, no hang, and no node held after a clean stop."""

import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import rq
from redis import Redis
from support import (
    PATIENCE,
    ROUNDS,
    TWO_APPS,
    check_two_apps,
    free_port,
    listens,
    request,
    unique_ids,
    wait_until,
)

GUNICORN = "-m gunicorn -b fd://{fd} -w4 web:wsgi"
UVICORN = "-m uvicorn --fd {fd} --lifespan off --no-access-log web:asgi"
UWSGI = (
    "-c __import__('pyuwsgi').run() --http-socket fd://{fd} --master --processes 4 --die-on-term "
    "--disable-logging --module web:wsgi"
)


@pytest.mark.parametrize(
    ("command", "workers", "master_makes_an_id"),
    [
        (GUNICORN, 2, False),
        (f"{GUNICORN} --preload", 2, False),
        (f"{GUNICORN} --preload --threads 4", 2, True),
        # Far more workers than there are nodes.
        (f"{GUNICORN} --preload --max-requests 10", 20, False),
        (UVICORN, 1, False),
        (f"{UVICORN} --workers 2 --timeout-worker-healthcheck {PATIENCE}", 2, False),
        (UWSGI, 2, False),
        (UWSGI, 2, True),
    ],
)
def test_workers_lease_their_own_nodes(site, command, workers, master_makes_an_id):
    site.env["NIVIS_NODES"] = "0-7"
    if master_makes_an_id:
        site.env["ID_AT_IMPORT"] = "1"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd, port = listener.fileno(), listener.getsockname()[1]
        server = site.start(*command.format(fd=fd).split(), pass_fds=[fd])
    replies = []

    def enough_workers_have_answered():
        with ThreadPoolExecutor(8) as pool:
            replies.extend(reply.split(" ", 1) for reply in pool.map(request, [port] * 200))
        return len({pid for pid, _ in replies}) >= workers

    wait_until(enough_workers_have_answered)
    assert len(unique_ids(" ".join(ids for _, ids in replies))) == 50 * len(replies)
    assert (server.pid in site.holders()) == (master_makes_an_id or workers == 1)
    server.terminate()
    assert server.wait(PATIENCE) in (0, -signal.SIGTERM)
    # uvicorn's processes end by raising the signal again, which no exit hook sees.
    assert site.holders() == [] or command.startswith(UVICORN)


@pytest.fixture
def redis(tmp_path):
    port = free_port()
    server = subprocess.Popen(
        ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""], cwd=tmp_path
    )
    wait_until(lambda: listens(port))
    yield f"redis://127.0.0.1:{port}"
    server.kill()
    server.wait()


def test_celerys_prefork_pool(site, redis):
    site.env |= {"NIVIS_NODES": "0-3", "CELERY_BROKER_URL": redis}
    started = time.time()
    options = "--pool prefork -c2 --max-tasks-per-child 2 --without-mingle --without-gossip"
    worker = site.start("-m", "celery", "-A", "tasks", "worker", *options.split())
    wait_until(lambda: len(list(site.folder.glob("*.ids"))) == 9)
    assert len(unique_ids(" ".join(f.read_text() for f in site.folder.glob("*.ids")))) == 9000
    assert worker.pid not in site.holders()
    worker.terminate()
    assert worker.wait(PATIENCE) == 0
    assert site.seconds_until_all_are_free() < time.time() - started + 2


def test_rq_forks_for_each_job_and_does_not_drain_the_pool(site, redis):
    site.env |= {"NIVIS_NODES": f"0-{ROUNDS // 2 - 1}"}
    queue = rq.Queue(connection=Redis.from_url(redis))
    jobs = [queue.enqueue("nivis.next_id") for _ in range(ROUNDS)]
    site.start("-c", "import nivis, rq.cli; rq.cli.main()", "worker", "--quiet", "--url", redis)
    wait_until(lambda: jobs[-1].is_finished or queue.failed_job_registry.count)
    assert len({job.return_value() for job in jobs} - {None}) == ROUNDS


def test_two_mounts_of_uwsgi_have_their_own_settings(site):
    site.write(TWO_APPS)
    command = UWSGI.replace("--processes 4", "").replace("--module web:wsgi", "--threads 2")
    command += " --manage-script-name --mount /a=a.py --mount /b=b.py"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd, port = listener.fileno(), listener.getsockname()[1]
        server = site.start(*command.format(fd=fd).split(), pass_fds=[fd])
    check_two_apps(port)
    server.terminate()
    assert server.wait(PATIENCE) == 0 and site.holders() == []
