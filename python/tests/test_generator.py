import asyncio
import logging
import pickle
import pydoc
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from support import wait_until

import nivis
from nivis._settings import Keywords


def test_without_a_store_the_error_says_what_to_set():
    for call in (nivis.next_id, nivis.Generator, lambda: asyncio.run(nivis.next_id_async())):
        with pytest.raises(nivis.ConfigError, match=r"NIVIS_STORE.*nivis\.configure"):
            call()
    with pytest.raises(nivis.ConfigError, match="NIVIS_NODE"):
        nivis.Generator(store="none")


def test_all_calls_share_one_increasing_sequence(tmp_path):
    nivis.configure(store=tmp_path)
    assert nivis.status() == nivis.Status() and not list(tmp_path.iterdir())
    ids = [nivis.next_id(), *nivis.next_ids(200_000), asyncio.run(nivis.next_id_async())]
    ids += [*nivis.next_ids(0), *nivis.next_ids(3), nivis.next_id()]
    assert len(ids) == 200_006 and ids == sorted(set(ids))
    status = nivis.status()
    # So many IDs at once may make it grow.
    assert status.ready and status.claims >= 1 and status.store_error is None
    assert status.node == nivis.decode(ids[0]).node
    assert timedelta(0) < status.lease_remaining <= timedelta(seconds=12)


def test_threads_share_one_node(site):
    nivis.configure(store=site.url)
    with ThreadPoolExecutor(8) as pool:
        batches = list(pool.map(lambda _: [nivis.next_id() for _ in range(10_000)], range(8)))
    assert all(batch == sorted(batch) for batch in batches)
    assert len(set().union(*batches)) == 80_000 and len(site.leases()) == 1


def test_keywords_win_over_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("NIVIS_STORE", str(tmp_path))
    monkeypatch.setenv("NIVIS_NODES", "32-33")
    assert nivis.decode(nivis.next_id()).node in (32, 33)
    settings = {"namespace": "orders", "term": timedelta(hours=1), "timeout": 2.5, "holder": None}
    with nivis.Generator(node=7, layout="js-safe", **settings) as ids:
        assert nivis.decode(ids.next_id(), layout=ids.layout).node == 7
        assert ids.status().lease_remaining > timedelta(minutes=50)
    assert (tmp_path / "orders/node-7").exists()


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"name_space": "orders"}, nivis.ConfigError, "no setting is named"),
        ({"store": "app:hunter2@db"}, nivis.ConfigError, "scheme"),
        ({"store": b"leases"}, TypeError, "store"),
        ({"node": 1024}, nivis.ConfigError, "0 to 1023"),
        ({"node": True}, nivis.ConfigError, "0 to 1023"),
        ({"node": 1.5}, TypeError, "node"),
        ({"nodes": range(0, 8, 2)}, TypeError, "nodes"),
        ({"node": 1, "nodes": "1-2"}, nivis.ConfigError, "only one"),
        ({"term": "30"}, nivis.ConfigError, "unit"),
        ({"term": -1}, nivis.ConfigError, "term"),
        ({"layout": "twiter"}, nivis.ConfigError, "no layout"),
    ],
)
def test_a_wrong_setting_is_named_at_once(tmp_path, settings, error, words):
    for call in (nivis.configure, nivis.Generator):
        with pytest.raises(error, match=words) as caught:
            call(**{"store": tmp_path} | settings)
        assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("scheme", ["postgres", "mysql", "redis", "etcd", "zk"])
def test_the_wheel_has_every_store(scheme):
    assert not nivis.Generator(store=f"{scheme}://app:secret@127.0.0.1/0").status().ready


def test_wrong_arguments_are_refused(tmp_path):
    nivis.configure(store=tmp_path)
    nivis.next_id()
    for count, error in [(-1, ValueError), (10**30, ValueError), (1.5, TypeError)]:
        with pytest.raises(error):
            nivis.next_ids(count)
    with pytest.raises(TypeError, match="next_ids"):
        nivis.next_id(5)


def test_settings_change_only_while_no_node_is_held(tmp_path):
    nivis.configure(store=tmp_path, node=1)
    nivis.next_id()
    nivis.configure(node=1, store=tmp_path)
    with pytest.raises(nivis.ConfigError, match="before the first ID"):
        nivis.configure(store=tmp_path, node=2)
    nivis.close()
    nivis.configure(store=tmp_path, node=2)
    assert nivis.decode(nivis.next_id()).node == 2


def test_closing_or_forgetting_a_generator_gives_its_node_back(site):
    with nivis.Generator(store=site.url) as ids:
        ids.next_id()
        assert site.holders()
    assert not site.holders()
    with pytest.raises(nivis.Error, match="closed"):
        ids.next_id()
    ids.close()
    nivis.Generator(store=site.url).next_id()
    wait_until(lambda: not site.holders())


def test_events_go_to_logging(tmp_path, caplog):
    caplog.set_level(logging.INFO, "nivis")
    with nivis.Generator(store=tmp_path, node=9, holder="100%s") as ids:
        ids.next_id()

    def ours():
        return [record for record in caplog.records if record.nivis.get("holder") == "100%s"]

    wait_until(lambda: len(ours()) == 2)
    assert {record.nivis["event"] for record in ours()} == {"claimed", "released"}
    assert all(r.levelname == "INFO" and "node=9" in r.getMessage() for r in ours())


def test_what_a_pool_sends_between_processes_can_be_pickled():
    assert pickle.loads(pickle.dumps(nivis.next_id)) is nivis.next_id
    error = pickle.loads(pickle.dumps(nivis.UnavailableError("full", 1.5)))
    assert (type(error), str(error), error.retry_after) == (nivis.UnavailableError, "full", 1.5)


def test_a_generator_is_pickled_as_its_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("NIVIS_LAYOUT", "js-safe")
    with nivis.Generator(store=tmp_path) as ids:
        node, data = nivis.decode(ids.next_id(), layout="js-safe").node, pickle.dumps(ids)
        monkeypatch.setenv("NIVIS_LAYOUT", "twitter")
        monkeypatch.setenv("NIVIS_NAMESPACE", "other")
        with pickle.loads(data) as copy:
            assert copy.layout == ids.layout and copy.next_id() and copy.status().node != node
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["default"]
    with pytest.raises(nivis.ConfigError, match="cannot be pickled"):
        pickle.dumps(nivis.Generator(store="none", node=1))


def test_help_lists_the_settings():
    with pytest.raises(nivis.ConfigError) as caught:
        nivis.configure(unknown=1)
    keys = str(caught.value).partition("use one of ")[2].split(", ")
    assert keys == list(Keywords.__annotations__)
    assert all(f" {key}: " in pydoc.render_doc(nivis.configure) for key in keys)
