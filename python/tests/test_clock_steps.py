"""The wall clock steps forward, while the store is far away or down."""

import contextlib
import glob
import socket
import threading
import time
from urllib.parse import urlsplit

import pytest

STEP_AND_CALL = """
    import os, pathlib, select, time, nivis
    # libfaketime breaks the system call behind Python's sleep.
    time.sleep = lambda seconds: select.select([], [], [], seconds)
    first = nivis.next_id()
    {before_the_step}
    pathlib.Path("offset.new").write_text("+1")
    os.rename("offset.new", "offset")
    try:
        # The first calls may come before the step shows.
        for _ in range(20):
            assert nivis.next_id() > first
            time.sleep(0.01)
        print("no call failed")
    except nivis.UnavailableError as error:
        print(error)
    """


@pytest.fixture
def stepping_site(site):
    """Its programs reach the store in 200 ms, until the file `down` exists."""
    port = urlsplit(site.url).port

    def carry(source, target, delay):
        with contextlib.suppress(OSError), source, target:
            while (data := source.recv(65536)) and not (site.folder / "down").exists():
                time.sleep(delay)
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for args in [(client, server, 0), (server, client, 0.2)]:
                    threading.Thread(target=carry, args=args, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        (site.folder / "offset").write_text("+0")
        site.env |= {
            "NIVIS_STORE": site.url.replace(f":{port}/", f":{listener.getsockname()[1]}/"),
            "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
            "FAKETIME_TIMESTAMP_FILE": str(site.folder / "offset"),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
        yield site


def test_no_call_fails_while_a_far_store_answers(stepping_site):
    assert "no call failed" in stepping_site.script(STEP_AND_CALL.format(before_the_step=""))


def test_the_error_names_the_step_if_the_store_is_down(stepping_site):
    script = STEP_AND_CALL.format(before_the_step='pathlib.Path("down").touch()')
    assert "jumped forward" in stepping_site.script(script)
