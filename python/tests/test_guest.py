"""nivis changes nothing in the program around it."""

import signal


def test_it_replaces_no_function_and_catches_no_signal(site):
    output = site.script("""
        import os, signal, sys
        def state():
            caught = [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
            # The C library takes some signals above 31 for itself, at the first thread.
            caught = int(caught[0].split()[1], 16) % 2**31
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [])
            gil = getattr(sys, "_is_gil_enabled", bool)()
            return dict(vars(os)), dict(vars(signal)), dict(os.environ), caught, mask, gil
        before = state()
        import nivis
        nivis.configure(namespace="orders")
        nivis.next_id()
        assert state() == before
        print(*{"django", "sqlalchemy", "pydantic", "pytest", "numpy"} & set(sys.modules))
    """)
    assert output.split() == []


def test_sigterm_ends_it_as_any_program(site):
    output = site.script(
        """
        import signal, nivis
        nivis.next_id()
        signal.raise_signal(signal.SIGTERM)
        print("it went on")
        """,
        -signal.SIGTERM,
    )
    assert output == "" and site.holders()


def test_its_threads_leave_signals_to_sigwait(site):
    site.env["NIVIS_STORE"] = site.url.replace("127.0.0.1", "localhost")
    output = site.script("""
        import os, signal, time, nivis
        nivis.next_id()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.kill(os.getpid(), signal.SIGUSR1)
        time.sleep(0.2)  # Time for another thread to get it.
        print(signal.sigwait([signal.SIGUSR1]).name)
    """)
    assert output.split() == ["SIGUSR1"]


def test_at_exit_all_generators_wait_for_a_hung_store_together(site):
    """Each release reaches the store while the others still wait, and before any has failed."""
    program = """
        import logging, os, sys, nivis
        class Stop(logging.Handler):
            def emit(self, record):
                if "stays taken" in record.getMessage():
                    print(sum(each.status().ready for each in generators), flush=True)
                    os._exit(0)
        logging.getLogger("nivis").addHandler(Stop())
        generators = [nivis.Generator(timeout=0.3) for _ in range(4)]
        [each.next_id() for each in generators]
        import psycopg
        sys.blocker = psycopg.connect(os.environ["NIVIS_STORE"])
        sys.blocker.execute("LOCK TABLE nivis.nivis_leases")
    """
    assert site.script(program).split() == ["0"]


def test_each_sub_interpreter_has_its_own_generator_and_releases_it(site):
    output = site.script("""
        from _testcapi import run_in_subinterp
        for node in range(3):
            assert 0 == run_in_subinterp(f'''if True:
                import nivis
                nivis.configure(node={node})
                try:
                    nivis.from_text("x", "decimal")
                except nivis.InvalidIdError:
                    print(nivis.decode(nivis.next_id()).node, flush=True)
            ''')
    """)
    assert output.split() == ["0", "1", "2"] and site.holders() == []


def test_a_sub_interpreter_that_has_made_an_id_can_be_used_again_and_ended(site):
    output = site.script("""
        import sys
        if sys.version_info >= (3, 13):
            import _interpreters as interpreters
            other = interpreters.create("legacy")
        else:
            import _xxsubinterpreters as interpreters
            other = interpreters.create(isolated=False)
        for _ in range(2):
            interpreters.run_string(other, "import nivis; print(nivis.next_id(), flush=True)")
        interpreters.destroy(other)
    """)
    assert len(set(output.split())) == 2 and site.holders() == []
