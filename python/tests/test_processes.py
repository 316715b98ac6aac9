"""Forks, pools, and the ways in which a process ends."""

import signal
import time

import pytest
from support import PROGRAMS, unique_ids

import nivis

START_METHODS = ["fork", "forkserver", "spawn"]


@pytest.mark.parametrize("ending", ["recycled", "terminated", "executor"])
@pytest.mark.parametrize("method", START_METHODS)
def test_a_pool_gives_its_nodes_back(site, method, ending):
    site.env["NIVIS_NODES"] = "0-3"
    started = time.time()
    assert len(unique_ids(site.run(PROGRAMS / "pool.py", method, ending))) == 14_000
    if ending == "terminated":
        assert site.seconds_until_all_are_free() < time.time() - started + 2
    else:
        assert site.holders() == []


def test_recycled_workers_do_not_push_a_directorys_ids_ahead(site):
    site.env |= {"NIVIS_STORE": str(site.folder / "leases"), "NIVIS_TERM": "1h"}
    ids = unique_ids(site.run(PROGRAMS / "pool.py", "fork", "recycled"))
    assert nivis.decode(max(ids)).time.timestamp() < time.time() + 1


def test_a_fork_while_other_threads_lease_and_make_ids(site):
    started = time.time()
    site.run(PROGRAMS / "busy_fork.py")
    assert len(unique_ids(" ".join(f.read_text() for f in site.folder.glob("*.ids")))) > 16_000
    assert site.seconds_until_all_are_free() < time.time() - started + 2


def test_a_child_leases_anew_and_leaves_its_parents_node_alone(site):
    output = site.script("""
        import os, sys, nivis
        ids = nivis.Generator()
        nodes = lambda: [nivis.decode(make()).node for make in (ids.next_id, nivis.next_id)]
        before = nodes()
        for generation in range(2):
            if child := os.fork():
                assert os.waitpid(child, 0)[1] == 0 and nodes() == before
                break
            assert ids.status() == nivis.status() == nivis.Status()
            before = nodes()
        ids.close()
        print(*before)
    """)
    assert len(unique_ids(output)) == 6
    assert site.holders() == []


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("pass", 0),
        ("raise RuntimeError", 1),
        ("signal.signal(signal.SIGTERM, lambda *_: sys.exit(4)); os.kill(os.getpid(), 15)", 4),
    ],
)
def test_every_clean_end_releases_even_while_a_thread_makes_ids(site, ending, status):
    site.script(
        f"""
        import atexit, os, signal, sys, threading, time
        atexit.register(lambda: nivis.next_id())  # It runs after that of nivis.
        import nivis
        def work():
            while nivis.next_id():
                time.sleep(0.0001)
        ids = nivis.Generator()
        ids.next_id(), nivis.next_id()
        threading.Thread(target=work, daemon=True).start()
        {ending}
        """,
        status,
    )
    assert site.leases() and site.holders() == []


@pytest.mark.parametrize(("variables", "term"), [({}, 60), ({"NIVIS_TERM": "10m"}, 600)])
def test_a_killed_worker_keeps_its_node_for_one_term(site, variables, term):
    site.env |= variables
    before = time.time()
    site.script("import os, nivis; nivis.next_id(); os.kill(os.getpid(), 9)", -signal.SIGKILL)
    [lease] = site.leases()
    assert site.holders() and before - 1 <= int(lease["ceiling"]) / 1000 - term <= time.time() + 1


TRY = """
    def attempt():
        import nivis
        try:
            print(nivis.next_id(), flush=True)
        except nivis.Error as error:
            print(type(error).__name__, error, flush=True)
"""


@pytest.mark.parametrize("in_parent", ["pass", "import nivis", "import nivis; nivis.next_id()"])
def test_a_fixed_node_is_an_error_after_a_fork(site, in_parent):
    site.env |= {"NIVIS_STORE": "none", "NIVIS_NODE": "7"}
    output = site.script(f"""{TRY}
    import os
    {in_parent}
    os.wait() if os.fork() else attempt()
    """)
    assert output.startswith("ConfigError a fixed node")


@pytest.mark.parametrize("method", START_METHODS)
def test_a_fixed_node_is_an_error_in_a_pool(site, method):
    site.env |= {"NIVIS_STORE": "none", "NIVIS_NODE": "7"}
    output = site.script(f"""{TRY}
    import multiprocessing
    attempt()
    if __name__ == "__main__":
        worker = multiprocessing.get_context("{method}").Process(target=attempt)
        worker.start()
        worker.join()
    """)
    parent, *children = output.splitlines()
    assert nivis.decode(int(parent)).node == 7
    assert children and all(line.startswith("ConfigError a fixed node") for line in children)


def test_a_child_cannot_have_the_fixed_node_that_its_parent_leases(site):
    site.env["NIVIS_NODE"] = "7"
    output = site.script(f"""{TRY}
    import os
    attempt()
    os.wait() if os.fork() else attempt()
    """)
    assert output.splitlines()[1].startswith("UnavailableError")


@pytest.mark.parametrize("maker", ["nivis", "nivis.Generator()"])
def test_the_interpreter_ends_while_a_daemon_thread_waits_for_an_id(site, maker):
    site.env["NIVIS_LAYOUT"] = "time:41,node:10,seq:1,tick:10ms"
    site.script(f"""
        import sys, threading, time, nivis
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        sys.slow = Slow()
        ids = {maker}
        ids.next_ids(200)
        threading.Thread(target=max, args=[iter(ids.next_id, None)], daemon=True).start()
        time.sleep(0.1)
    """)
    assert site.holders() == []


def test_a_childs_lease_starts_short_and_grows_with_its_age(site):
    output = site.script("""
        import os, time, nivis
        if not os.fork():
            started, _ = time.monotonic(), nivis.next_id()
            remaining = lambda: nivis.status().lease_remaining.total_seconds()
            first = remaining() - (time.monotonic() - started)
            while remaining() < 4:
                time.sleep(0.05)
            print(first, time.monotonic() - started, flush=True)
            os._exit(0)
        os.wait()
    """)
    first, age = map(float, output.split())
    assert first < 2.1 and age > 1.9
    assert site.holders() and site.seconds_until_all_are_free() < age + 2.1


SETTINGS = """
    import multiprocessing, os, nivis
    def work(depth):
        print(*nivis.next_ids(20_000), flush=True)
        if depth:
            (child := context.Process(target=work, args=[depth - 1])).start()
            child.join()
    context = multiprocessing.get_context(os.environ["METHOD"])
"""


@pytest.mark.parametrize("method", START_METHODS)
@pytest.mark.parametrize(
    "choice", ["nivis.configure(namespace='orders')", "os.environ['NIVIS_NAMESPACE'] = 'orders'"]
)
def test_children_and_their_children_have_their_parents_settings(site, method, choice):
    store = site.folder / "leases"
    site.env |= {"NIVIS_STORE": str(store), "METHOD": method}
    output = site.script(f"""{SETTINGS}
    if __name__ == "__main__":
        # This starts a fork server before the settings are made.
        (early := context.Process(target=int)).start()
        early.join()
        worker = context.Process(target=work, args=[1])
        {choice}
        work(0)
        worker.start()
        worker.join()
    """)
    assert len(unique_ids(output)) == 60_000
    assert [path.name for path in store.iterdir() if path.is_dir()] == ["orders"]
