"""A store is named in the same words as in Rust."""

import dataclasses
from pathlib import Path

import pytest
from support import unique_ids

import nivis

ATTEMPT = """
    import nivis
    try:
        print(*nivis.next_ids(1000))
    except nivis.ConfigError as error:
        print("refused:", error)
"""


@pytest.mark.parametrize("store", ["redis.default", "None", "~/leases", "./leases", ""])
def test_any_other_word_is_refused_and_makes_no_folder(site, store):
    site.env["NIVIS_STORE"] = store
    output = site.script(ATTEMPT)
    assert output.startswith("refused: NIVIS_STORE") and "an absolute path, local" in output
    assert [path.name for path in site.folder.iterdir()] == ["script.py"]


@pytest.mark.parametrize("name", ["leases", "local", "none"])
def test_a_relative_path_is_refused_with_the_absolute_one(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(nivis.ConfigError) as caught:
        nivis.configure(store=Path(name))
    assert str(tmp_path / name) in str(caught.value)


def test_local_is_for_one_machine(site):
    site.env = {name: site.env[name] for name in ("PATH", "PYTHONPATH")}
    site.env |= {"NIVIS_STORE": "local", "XDG_STATE_HOME": str(site.folder / "state")}
    assert len(unique_ids(site.script(ATTEMPT) + site.script(ATTEMPT))) == 2000
    assert len(list(site.folder.glob("state/nivis/*/default/node-*.lock"))) >= 1
    site.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
    assert "runs on Kubernetes" in site.script(ATTEMPT)


def test_a_new_directory_starts_at_a_random_node_and_keeps_it(tmp_path):
    def node_of(number):
        with nivis.Generator(store=tmp_path / str(number)) as ids:
            return nivis.decode(ids.next_id()).node

    nodes = [node_of(number) for number in range(6)]
    assert len(set(nodes)) > 1 and node_of(0) == nodes[0]


def test_generators_on_one_fixed_node_are_independent():
    made = [nivis.Generator(store="none", node=1).next_id() for _ in range(3000)]
    with nivis.Generator(store="none", node=1) as orders:
        with nivis.Generator(store="none", node=1) as users:
            made += [orders.next_id(), users.next_id()]
        made.append(orders.next_id())
    assert len(set(made)) == 3003


def test_the_status_has_the_crates_fields(tmp_path):
    with nivis.Generator(store=tmp_path) as ids:
        ids.next_id()
        assert list(nivis._core.status(ids._slot)) == [
            field.name for field in dataclasses.fields(nivis.Status)
        ]


@pytest.mark.parametrize(
    "store", ["sqlite:///db", "sqlite+aiosqlite:////srv/db", "sqlite::memory:"]
)
def test_sqlite_gets_advice(store):
    with pytest.raises(nivis.ConfigError, match="directory beside the database"):
        nivis.configure(store=store)
