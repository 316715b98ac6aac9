"""A Django project's leases: with two roles, behind a pooler, when idle, and with two users."""

import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django_support import postgresql, program, run, use
from support import NOBODY, PATIENCE, free_port, listens, request, wait_until


def test_migrate_makes_the_table_and_the_check_tests_the_rights(site):
    def check(*command):
        checking = site.start("-m", "django", *command, stderr=subprocess.PIPE)
        return checking.communicate(timeout=PATIENCE)[1], checking.returncode

    use(site, "postgresql", **postgresql(site))
    run(site, "migrate()")
    assert site.leases() and not site.holders()
    site.sql("""
        DROP ROLE IF EXISTS web; CREATE ROLE web LOGIN PASSWORD 'hunter2';
        GRANT USAGE ON SCHEMA public TO web; GRANT ALL ON ALL TABLES IN SCHEMA public TO web;
        GRANT USAGE ON SCHEMA nivis TO web; GRANT SELECT ON nivis.nivis_leases TO web
    """)
    use(site, "postgresql", **postgresql(site) | {"USER": "web"})
    report, status = check("check", "--database", "default")
    assert status == 1 and "nivis.E004" in report and "hunter2" not in report
    # A user who makes no ID can still migrate.
    report, status = check("migrate", "shop")
    assert status == 0 and "nivis.E004" in report
    site.sql(re.search("GRANT USAGE.*nivis_leases TO web", report)[0])
    assert check("check", "--database", "default") == ("", 0)
    run(site, "Order.objects.create()")


@pytest.fixture
def pooler(site, mode):
    """The port of a PgBouncer with two connections."""
    folder, port = Path(tempfile.mkdtemp()), free_port()
    folder.chmod(0o755)
    (folder / "users").write_text('"app" "hunter2"')
    (folder / "ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={urlsplit(site.url).port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_file = {folder}/users\npool_mode = {mode}\ndefault_pool_size = 2\n"
    )
    command = [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "-q", folder / "ini"]
    server = subprocess.Popen(command, user=None if os.getuid() else NOBODY)
    try:
        wait_until(lambda: listens(port))
        yield port
    finally:
        server.kill()
        server.wait()
        shutil.rmtree(folder)


VIEWS = """
    import time
    from django.db import transaction
    from django.http import HttpResponse
    from django.urls import path
    from shop.models import Order
    @transaction.atomic
    def order(request):
        Order.objects.exists()
        # Time for other requests to take the other connections.
        time.sleep(0.3)
        return HttpResponse(str(Order.objects.create().pk))
    urlpatterns = [path("", order), path("health", lambda request: HttpResponse())]
"""


def serve(site, workers):
    settings = "from shop.settings import *\nROOT_URLCONF, ALLOWED_HOSTS = 'views', ['*']"
    site.write({"views.py": VIEWS, "with_views.py": settings})
    site.env["DJANGO_SETTINGS_MODULE"], port = "with_views", free_port()
    command = f"-m gunicorn --preload -t 0 -w {workers} -b 127.0.0.1:{port}"
    site.start(*command.split(), "django.core.wsgi:get_wsgi_application()")
    wait_until(lambda: listens(port))
    return port


@pytest.mark.parametrize(("mode", "after_idling"), [("transaction", "GET"), ("session", "POST")])
def test_more_workers_than_pooled_connections_start_and_wake(site, pooler, after_idling):
    def all_at_once(method):
        with ThreadPoolExecutor(6) as threads:
            return set(threads.map(lambda _: request(port, method=method), range(6)))

    use(site, "postgresql", **postgresql(site))
    run(site, "migrate()")
    use(site, "postgresql", **postgresql(site) | {"PORT": pooler})
    site.env["NIVIS_TERM"] = "8s"
    port = serve(site, workers=6)
    first = all_at_once("GET")
    wait_until(lambda: not site.holders())
    assert len(first | all_at_once(after_idling)) == 12


def test_an_idle_worker_gives_its_node_back_and_a_health_check_takes_none(site):
    use(site, "postgresql", **postgresql(site))
    code = """
        import views
        from django.conf import settings
        from django.test import Client
        settings.ROOT_URLCONF, settings.ALLOWED_HOSTS = "views", ["*"]
        migrate()
        # The quick path counts as use too.
        for _ in range(30):
            last = nivis.next_id()
            assert nivis.status().claims
            time.sleep(0.1)
            assert nivis.status().claims
        while nivis.status().claims:
            assert Client().get("/health").status_code == 200
            time.sleep(0.05)
        assert Client().get("/health").status_code == 200 and not nivis.status().claims
        assert Order.objects.create().pk > last
    """
    site.write({"views.py": VIEWS})
    run(site, code, NIVIS_TERM="2s")


@pytest.mark.parametrize("end", ["pass", "os.kill(os.getpid(), 9)"])
def test_the_folder_beside_sqlite_follows_the_files_owner_and_mode(site, end):
    """Only root can test the change of owner, and CI is root."""
    owner = os.getuid() or NOBODY
    with tempfile.TemporaryDirectory() as folder:
        use(site, "sqlite3", NAME=f"{folder}/db")
        run(site, "migrate()")
        os.chmod(f"{folder}/db", 0o660)
        for path in (folder, f"{folder}/db"):
            os.chown(path, owner, -1)
        code = f"import os; os.umask(0o077); Order.objects.create(); {end}"
        site.script(program(code), status=0 if end == "pass" else -9)
        if end == "pass":
            for path in [Path(folder, "db.nivis"), *Path(folder, "db.nivis").rglob("*")]:
                mode = 0o770 if path.is_dir() else 0o660
                assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (owner, mode), path
        # Python's own files may be closed to that user, so all is imported first.
        code = f"""
            import os
            Order.objects.count(), nivis.Generator(store="none", node=1).next_id()
            os.setuid({owner})
            Order.objects.create()
        """
        run(site, code)


def test_calls_wait_once_for_the_layout_and_resume_when_the_store_is_back(site):
    use(site, "postgresql", **postgresql(site))
    run(site, "nivis.next_id()", NIVIS_LAYOUT="twitter")
    code = """
        import contextlib, psycopg
        from unittest import mock
        login = connection.get_connection_params()
        with psycopg.connect(**login) as other:
            other.execute("LOCK nivis.nivis_leases")
            raises(nivis.UnavailableError, nivis.next_id)
            with mock.patch("time.sleep", side_effect=AssertionError("it waits again")):
                raises(nivis.UnavailableError, nivis.next_id)
        while not nivis.status().ready:
            with contextlib.suppress(nivis.UnavailableError):
                nivis.next_id()
            time.sleep(0.05)
        assert nivis.next_id() > 2**60
    """
    run(site, code, NIVIS_TIMEOUT="1s")


def test_a_process_that_only_reads_from_a_read_only_database_stops_asking_for_a_lease(site):
    use(site, "postgresql", **postgresql(site))
    run(site, "migrate()")
    options = {"options": "-c default_transaction_read_only=on"}
    use(site, "postgresql", **postgresql(site), OPTIONS=options)
    code = """
        from unittest import mock
        # However busy the machine is.
        mock.patch("nivis.django._leases._SECONDS_FOR_A_REFUSAL", 100).start()
        with transaction.atomic():
            assert not Order.objects.count()
        assert not nivis.status().store_error
    """
    run(site, code)
