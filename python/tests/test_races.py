"""Forks at the worst moments. Each fault showed only now and then, so RACE_ROUNDS runs more."""

from concurrent.futures import ThreadPoolExecutor

from support import PROGRAMS, ROUNDS, free_port

import nivis


def test_a_fork_during_the_first_call(site):
    site.env["NIVIS_STORE"] = str(site.folder / "leases")
    assert site.run(PROGRAMS / "first_call_fork.py", str(ROUNDS)).split() == ["0"]


def test_a_fork_during_the_lookup_of_a_name(site):
    site.env["NIVIS_STORE"] = site.url.replace("127.0.0.1", "localhost")
    site.env["CLOSED_PORT"] = f"postgres://app@localhost:{free_port()}/shop"
    assert site.run(PROGRAMS / "lookup_fork.py", str(ROUNDS)).split() == ["0"]


def test_threads_make_ids_while_others_close(tmp_path):
    nivis.configure(store=tmp_path)

    def work(_):
        ids = [nivis.next_id() for _ in range(1000)] + nivis.next_ids(100)
        nivis.close()
        return ids

    with ThreadPoolExecutor(4) as pool:
        assert len(set().union(*pool.map(work, range(ROUNDS)))) == 1100 * ROUNDS
