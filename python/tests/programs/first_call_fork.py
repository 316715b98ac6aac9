"""One thread makes a process's first calls while another forks. The argument: how many times.

It prints how many children hung.
"""

import contextlib
import os
import signal
import sys
import threading
import time

import nivis


def first_calls():
    for wrong in (-1, 2**63, "1"):
        with contextlib.suppress(nivis.Error, TypeError):
            nivis.decode(wrong)
    nivis.next_id()
    nivis.close()


def succeeds_in_a_child(work):
    if not (child := os.fork()):
        status = 1
        try:
            status = work()
        finally:
            os._exit(status)
    return lambda: os.waitpid(child, 0)[1] == 0


def in_child():
    signal.alarm(30)
    first_calls()
    return 0


def race(number):
    # The threads take turns as often as they can.
    sys.setswitchinterval(1e-6)
    thread = threading.Thread(target=first_calls)
    thread.start()
    time.sleep(number % 5 * 2e-5) if number % 5 else None
    children = [succeeds_in_a_child(in_child) for _ in range(3)]
    thread.join()
    return 0 if all([succeeded() for succeeded in children]) else 1


rounds = range(int(sys.argv[1]))
print(sum(not succeeds_in_a_child(lambda number=number: race(number))() for number in rounds))
