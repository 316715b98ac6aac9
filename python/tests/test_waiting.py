"""Stores that are silent, refuse or come back; and full ticks."""

import asyncio
import contextlib
import os
import signal
import time

import pytest
from support import PATIENCE, free_port, wait_until

import nivis

FOUR_IDS_A_TICK = "time:41,node:10,seq:2,tick:10ms"


@pytest.mark.parametrize("call", ["next_id()", "next_ids(5)", "close()"])
def test_waiting_lets_threads_run_and_can_be_interrupted(site, silent_store, call):
    output = site.script(
        f"""
        import os, signal, threading, nivis
        signal.signal(signal.SIGINT, signal.default_int_handler)
        nivis.configure(store="{silent_store}", timeout="10m")
        for call in (nivis.next_id, lambda: nivis.{call}):
            try:
                threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
                call()
            except KeyboardInterrupt:
                print("interrupted", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
        """,
        -signal.SIGKILL,
    )
    assert output.split() == ["interrupted"] * 2


def test_the_event_loop_runs_while_a_task_waits_for_the_store(silent_store):
    async def main():
        async with nivis.Generator(store=silent_store, timeout=0.5) as ids:
            task = asyncio.create_task(ids.next_id_async())
            while not ids.status().failed_renewals:
                await asyncio.sleep(0.01)
            assert task.cancel()

    asyncio.run(main())


def test_full_ticks_are_waited_out(tmp_path):
    async def main(ids):
        turns = 0
        many = asyncio.gather(*(ids.next_id_async() for _ in range(40)))
        while not many.done():
            turns += 1
            await asyncio.sleep(0)
        return many.result(), turns

    with nivis.Generator(store="none", node=1, layout=FOUR_IDS_A_TICK) as ids:
        made = ids.next_ids(40) + [ids.next_id() for _ in range(40)]
        later, turns = asyncio.run(main(ids))
    assert made == sorted(set(made)) and len(set(made + later)) == 120 and turns > 1


def test_a_store_that_is_down_is_an_error_with_its_cause():
    store = f"postgres://app:hunter2@127.0.0.1:{free_port()}/shop"
    with nivis.Generator(store=store) as ids, pytest.raises(nivis.UnavailableError) as caught:
        ids.next_id()
    assert "refused" in str(caught.value) and "hunter2" not in str(caught.value)
    assert caught.value.retry_after


def test_what_waiting_will_not_mend_fails_at_once(site):
    with pytest.raises(nivis.UnavailableError, match="password") as caught:
        nivis.Generator(store=site.url.replace("hunter2", "wrong")).next_id()
    assert caught.value.retry_after is None

    first, second = (nivis.Generator(store=site.url, nodes=range(5, 6)) for _ in range(2))
    with second:
        with first, pytest.raises(nivis.UnavailableError, match="full"):
            first.next_id(), second.next_id()
        assert nivis.decode(second.next_id()).node == 5
    with pytest.raises(nivis.ConfigError, match="layout"):
        nivis.Generator(store=site.url, layout="twitter").next_id()


def test_an_outage_is_logged_and_ids_resume_after_it(site, caplog):
    def attempt():
        try:
            return ids.next_id()
        except nivis.UnavailableError:
            return None

    with nivis.Generator(store=site.url, term=2) as ids:
        first = ids.next_id()
        site.sql("ALTER TABLE nivis.nivis_leases RENAME value TO hidden")
        # No call is made meanwhile.
        wait_until(lambda: any(r.nivis["event"] == "renewal_failed" for r in caplog.records))
        wait_until(lambda: not attempt())
        assert not ids.status().ready and ids.status().store_error
        site.sql("ALTER TABLE nivis.nivis_leases RENAME hidden TO value")
        assert wait_until(attempt) > first


def test_calls_wait_once_in_each_outage(site, monkeypatch):
    def has_id():
        with contextlib.suppress(nivis.UnavailableError):
            return ids.next_id()

    sleeps = []
    monkeypatch.setattr(nivis._pauses, "sleep", lambda it: sleeps.append(time.sleep(it)))
    with nivis.Generator(store=site.url, term=2) as ids:
        for _ in range(2):
            wait_until(has_id)
            site.sql("ALTER TABLE nivis.nivis_leases RENAME value TO hidden")
            wait_until(lambda: not ids.status().ready)
            sleeps.clear()
            assert not has_id() and sleeps
            sleeps.clear()
            assert not has_id() and not sleeps
            # Without a sleep, a coroutine ends at its first step.
            with pytest.raises(nivis.UnavailableError):
                ids.next_id_async().send(None)
            site.sql("ALTER TABLE nivis.nivis_leases RENAME hidden TO value")


@pytest.mark.parametrize("call", ["nivis.next_id()", "asyncio.run(nivis.next_id_async())"])
def test_a_call_that_is_frozen_past_the_term_gets_its_id(site, call):
    code = f"""if True:
        import asyncio, os, signal, time, nivis
        def freeze_once(sleep):
            def first(_):
                time.sleep, asyncio.sleep = sleeps
                os.kill(os.getpid(), signal.SIGSTOP)
                return sleep(0)
            return first
        nivis.configure(layout="time:41,node:10,seq:1,tick:200ms", term=2, node=1)
        nivis.next_id()
        sleeps = time.sleep, asyncio.sleep
        time.sleep, asyncio.sleep = map(freeze_once, sleeps)
        while time.sleep is not sleeps[0]:
            {call}
    """
    program = site.start("-c", code)
    assert os.WIFSTOPPED(os.waitpid(program.pid, os.WUNTRACED)[1])
    wait_until(lambda: site.seconds_until_all_are_free() < -1)
    program.send_signal(signal.SIGCONT)
    assert program.wait(PATIENCE) == 0
