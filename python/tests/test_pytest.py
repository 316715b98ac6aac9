"""The plugin for pytest."""

from pathlib import Path

import pytest
from support import free_port, unique_ids

TESTS = """
    import os, pathlib, nivis, pytest
    @pytest.mark.parametrize("number", range(4))
    def test_ids(number):
        pathlib.Path(f"{number}.store").write_text(os.environ["NIVIS_STORE"])
        ids = nivis.next_ids(10_000) + nivis.Generator().next_ids(10_000)
        pathlib.Path(f"{number}.ids").write_text(" ".join(map(str, ids)))
"""


@pytest.mark.parametrize("workers", ["0", "2"])
def test_one_line_gives_all_workers_unique_ids_without_a_server(site, workers):
    site.env |= {"NIVIS_STORE": f"postgres://app@127.0.0.1:{free_port()}/shop", "NIVIS_NODE": "7"}
    site.write({"conftest.py": 'pytest_plugins = ["nivis.pytest"]', "test_shop.py": TESTS})
    site.run("-m", "pytest", "-n", workers)
    assert len(unique_ids(" ".join(f.read_text() for f in site.folder.glob("*.ids")))) == 80_000
    [store] = {file.read_text() for file in site.folder.glob("*.store")}
    assert not Path(store).exists()
