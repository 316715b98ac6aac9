"""The project in programs/shop, whose only line about nivis is DEFAULT_AUTO_FIELD."""

import subprocess
from urllib.parse import parse_qsl, urlsplit

import pytest
from django_support import COUNTER, mysql, postgresql, run, use, use_new
from support import ODD_PASSWORD, PATIENCE, free_port

import nivis
from nivis.django import _urls


@pytest.mark.parametrize("engine", ["postgresql", "mysql", "sqlite3"])
def test_one_line_is_the_whole_set_up(site, engine, request):
    use_new(site, engine, request)
    site.env["AUTO_FIELD"] = COUNTER
    old_code = """
        from django.db.migrations.recorder import MigrationRecorder
        if not MigrationRecorder(connection).has_table():
            call_command("makemigrations", "shop", verbosity=0)
            call_command("migrate", "shop", verbosity=0)
        print(Order.objects.create().pk)
    """
    assert run(site, old_code).split() == ["1"]
    if engine == "postgresql":
        # As in a project from before Django 3.2.
        site.sql("ALTER TABLE django_migrations ALTER id TYPE integer")
    del site.env["AUTO_FIELD"]
    output = run(
        site,
        """
        import glob, io
        call_command("makemigrations", "shop", name="adopt", verbosity=0)
        call_command("sqlmigrate", "shop", "0002", stdout=(sql := io.StringIO()))
        assert "ALTER" not in sql.getvalue() or connection.vendor != "postgresql", sql.getvalue()
        call_command("migrate", "shop", verbosity=0)
        call_command("makemigrations", "--check", verbosity=0)
        print(Order.objects.create().pk, Order.objects.first().pk, nivis.status().node)
        if connection.vendor == "sqlite":
            assert glob.glob("db.nivis/default/node-*")
        else:
            table = "nivis.nivis_leases" if connection.vendor == "postgresql" else "nivis_leases"
            assert connection.cursor().execute(f"SELECT * FROM {table}")
        """,
    )
    new, old, node = map(int, output.split())
    assert old == 1 and 2**40 < new < 2**53 and nivis.decode(new, layout="web").node == node
    assert "nivis.django.IdField" in (site.folder / "shop_migrations/0002_adopt.py").read_text()
    if engine == "postgresql":
        assert int(run(site, old_code, AUTO_FIELD=COUNTER)) == 2

    for processes in ("2", "1") if engine == "postgresql" else ("2",):
        command = f"-m django test shop --noinput --parallel {processes}"
        tests = site.start(*command.split(), stderr=subprocess.PIPE)
        report = tests.communicate(timeout=PATIENCE)[1]
        assert tests.returncode == 0 and "Ran 7 tests" in report, report
        assert "nivis" not in report and "lease" not in report, report


def test_other_ways_to_name_a_mysql_database(site, mariadb):
    database, (port, socket) = mysql(mariadb), mariadb
    lines = f"user=app\npassword='{ODD_PASSWORD}'\ndatabase=shop\nhost=127.0.0.1\nport={port}"
    site.write({"my.cnf": f"[client]\n{lines}\ndefault-character-set=utf8"})
    ways = [
        {"OPTIONS": {"read_default_file": "my.cnf", "init_command": "SET sql_mode=''"}},
        database | {"HOST": socket, "PORT": ""},
        database | {"HOST": "localhost", "USE_PYMYSQL": "1"},
    ]
    for way in ways:
        site.env |= {key: way.pop(key) for key in way.keys() & {"USE_PYMYSQL"}}
        use(site, "mysql", **way)
        run(
            site,
            "nivis.next_id(); assert connection.cursor().execute('SELECT * FROM nivis_leases')",
        )


def test_other_ways_to_name_a_postgresql_database(site):
    site.sql("DROP ROLE IF EXISTS owner; CREATE ROLE owner SUPERUSER")
    options = {"assume_role": "owner", "isolation_level": 2, "sslmode": "prefer", "keepalives": 1}
    database = postgresql(site)
    [(folder,)] = site.sql("SHOW unix_socket_directories")
    site.env |= {"PGHOST": folder, "PGPORT": str(database.pop("PORT"))}
    use(site, "postgresql", **database | {"HOST": "", "OPTIONS": options})
    run(site, "nivis.next_id()")
    owners = site.sql("SELECT tableowner FROM pg_tables WHERE tablename = 'nivis_leases'")
    assert owners == [("owner",)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ssl": {"ca": "/ca"}}, {"ssl_ca": "/ca", "ssl_mode": "verify_ca"}),
        ({"ssl": {"ca": "/ca"}, "ssl_mode": "X"}, {"ssl_ca": "/ca", "ssl_mode": "X"}),
        ({"ssl": True}, {"ssl_mode": "required"}),
        ({"ssl": {"cipher": "X"}, "charset": "utf8"}, {"ssl_cipher": "X"}),
    ],
)
def test_no_demand_for_tls_is_left_out_of_a_mysql_url(options, expected):
    url = _urls.of_mysql({"HOST": "::1", "NAME": "shop", "OPTIONS": options}, is_pymysql=False)
    assert url.startswith("mysql://[::1]:3306/shop?")
    assert dict(parse_qsl(urlsplit(url).query)) == expected


@pytest.mark.parametrize(
    ("engine", "options", "words"),
    [
        ("postgresql", {"service": "shop"}, "service file"),
        ("postgresql", {"sslwrong": "1"}, "unknown parameter"),
        ("dummy", {}, "not PostgreSQL, MySQL or SQLite"),
    ],
)
def test_a_database_that_cannot_be_the_store_is_refused(site, engine, options, words):
    use(site, engine, **postgresql(site), OPTIONS=options)
    code = """
        try:
            nivis.next_id()
        except nivis.ConfigError as error:
            print(error)
        nivis.configure(store=str(__import__("pathlib").Path("leases").resolve()), layout="web")
        nivis.next_id()
    """
    output = run(site, code)
    assert words in output and "Set NIVIS_STORE" in output and "hunter2" not in output


def test_the_check_finds_each_id_that_would_be_a_number_and_needs_no_store(site):
    use(site, "sqlite3", NAME="db")
    site.env["NIVIS_STORE"] = f"postgres://app@127.0.0.1:{free_port()}/shop"
    site.env["NIVIS_LAYOUT"] = "default"
    site.write({"no_urls.py": "urlpatterns = []"})
    code = """
        from django.conf import settings
        from django.core import checks
        from rest_framework import serializers as s
        settings.ROOT_URLCONF = "no_urls"
        def meta(model, *fields, depth=0):
            return type("Meta", (), {"model": model, "fields": fields, "depth": depth})
        class Plain(s.ModelSerializer):
            Meta = meta(Order, "id", "customer", "customer_id", "tags", "amount")
        class Deep(s.ModelSerializer):
            Meta = meta(Order, "customer", depth=1)
        class NoIds(s.ModelSerializer):
            Meta = meta(Customer, "name")
        class NoModel(s.Serializer):
            tag = s.PrimaryKeyRelatedField(queryset=Tag.objects.all())
            slug = s.SlugRelatedField("id", queryset=Tag.objects.all())
        class NeedsAnArgument(s.ModelSerializer):
            Meta = meta(Order, "customer")
            def __init__(self, user): ...
        class NeedsARequest(s.ModelSerializer):
            Meta = meta(Tag, "id")
            def get_fields(self):
                return self.context["request"]
        for error in checks.run_checks():
            print(error.id, error.obj, error.msg.split(" in ")[1].split(":")[0])
        assert not nivis.status().failed_renewals
    """
    assert sorted(run(site, code).splitlines()) == [
        "nivis.E001 __main__.Deep customer.id",
        "nivis.E001 __main__.NeedsARequest id",
        "nivis.E001 __main__.NeedsAnArgument customer",
        "nivis.E001 __main__.NoModel tag, slug",
        "nivis.E001 __main__.Plain id, customer, customer_id, tags",
    ]
