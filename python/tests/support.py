import os
import socket
import time
from http.client import HTTPConnection
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
# Seconds after which a program counts as hung, even on a very busy machine.
PATIENCE = 180
NOBODY = 65534
# It needs escaping in a URL.
ODD_PASSWORD = "hunter2 &/@%+?="
# How often each race is run. scripts/test python-matrix asks for more.
ROUNDS = int(os.environ.get("RACE_ROUNDS", "20"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def request(port, path="/", method="GET", json=None):
    connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    connection.request(method, path, json, {"Content-Type": "application/json"})
    with connection.getresponse() as response:
        body = response.read().decode()
    connection.close()
    assert response.status == 200, body
    return body


def unique_ids(text):
    """The numbers in the text, of which none may come twice."""
    ids = [int(word) for word in text.split()]
    assert len(set(ids)) == len(ids)
    return ids


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


# Two WSGI programs for one process, each with its own nodes and its own exception classes.
TWO_APPS = {
    f"{name}.py": f"""
        import nivis
        nivis.configure(nodes="{nodes}")
        def application(request, start):
            try:
                nivis.decode(-1)
            except nivis.InvalidIdError:
                body = f"{{nivis.next_id()}} {{nivis.status().node}}".encode()
            start("200 OK", [("Content-Length", str(len(body)))])
            return [body]
    """
    for name, nodes in [("a", "0-31"), ("b", "32-63")]
}


def check_two_apps(port):
    replies = [(name, *request(port, f"/{name}").split()) for _ in range(50) for name in "ab"]
    assert len({id for _, id, _ in replies}) == 100
    assert all(int(id) >> 12 & 1023 == int(node) for _, id, node in replies)
    assert all((int(node) < 32) == (name == "a") for name, _, node in replies)
