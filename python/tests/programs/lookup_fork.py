"""Forks while other threads look up the store's name. The argument: how many times.

It prints how many children got no lease.
"""

import contextlib
import os
import signal
import sys
import threading

import nivis

stop = threading.Event()


def look_up():
    while not stop.is_set():
        # Each generator looks the name up, and is then refused by the closed port.
        ids = nivis.Generator(store=os.environ["CLOSED_PORT"])
        ids._start()
        while not ids.status().failed_renewals:
            stop.wait(0.0001)
        with contextlib.suppress(nivis.Error):
            ids.close()


threads = [threading.Thread(target=look_up) for _ in range(3)]
for thread in threads:
    thread.start()
failed = 0
for _ in range(int(sys.argv[1])):
    if not (child := os.fork()):
        status = 1
        try:
            signal.alarm(30)
            nivis.next_id()
            nivis.close()
            status = 0
        finally:
            os._exit(status)
    failed += os.waitpid(child, 0)[1] != 0
stop.set()
for thread in threads:
    thread.join()
print(failed)
