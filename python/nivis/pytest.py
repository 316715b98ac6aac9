"""For pytest: `pytest_plugins = ["nivis.pytest"]` makes a temporary directory the store.

All of xdist's workers share it, as do the programs that tests start.
"""

import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any

import pytest

import nivis

_FOLDER = pytest.StashKey[Path]()


def pytest_configure(config: pytest.Config) -> None:
    worker: dict[str, str] = getattr(config, "workerinput", {})
    # A controller that has not loaded this plugin sends only the name of the run.
    name = f"nivis-{worker.get('testrunuid') or uuid.uuid4().hex}"
    folder = config.stash[_FOLDER] = Path(tempfile.gettempdir(), worker.get("nivis", name))
    variables = pytest.MonkeyPatch()
    variables.setenv("NIVIS_STORE", str(folder))
    # Only one worker could have a fixed node.
    variables.delenv("NIVIS_NODE", raising=False)
    variables.delenv("NIVIS_WORKER", raising=False)

    def end() -> None:
        nivis.close()
        variables.undo()
        if not worker:
            shutil.rmtree(folder, ignore_errors=True)

    config.add_cleanup(end)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:  # noqa: ANN401
    node.workerinput["nivis"] = str(node.config.stash[_FOLDER])
