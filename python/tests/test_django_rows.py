"""No row is lost, with or without a counter in the column."""

import subprocess
import time
from datetime import datetime, timedelta, timezone

import pytest
from django_support import COUNTER, program, run, use_new
from support import PATIENCE

COUNT_FROM_IDS = ["mysql", "sqlite3"]


@pytest.mark.parametrize("engine", COUNT_FROM_IDS)
def test_a_new_key_is_only_inserted_even_if_a_counter_has_taken_it(site, engine, request):
    use_new(site, engine, request)
    run(site, "migrate()", AUTO_FIELD=COUNTER)
    code = """
        from unittest import mock
        from django.core import serializers
        taken = Order.objects.create(amount=1)
        with mock.patch("nivis.next_id", lambda: taken.pk):
            copy, batched = Order.objects.get(), Order()
            copy.pk, copy.amount = None, 2
            raises(IntegrityError, Order.objects.bulk_create, [batched])
            [fixture] = serializers.deserialize("json", '[{"model": "shop.order", "fields": {}}]')
            for new in (Order(), Gift(), copy, fixture, batched):
                raises(IntegrityError, new.save)
                raises(IntegrityError, new.save)
        assert list(Order.objects.values_list("amount", flat=True)) == [1]
        assert copy.pk is None
        raises(ValueError, copy.save, force_update=True)
        copy.save()
        copy.save()
        assert Order.objects.count() == 2
    """
    run(site, code)


@pytest.mark.parametrize("engine", [*COUNT_FROM_IDS, "postgresql"])
def test_a_project_of_the_earlier_release_gets_a_column_that_takes_no_id(site, engine, request):
    use_new(site, engine, request)
    run(site, 'call_command("makemigrations", "shop", verbosity=0)')
    first = site.folder / "shop_migrations/0001_initial.py"
    first.write_text(first.read_text().replace("column_version=2,", ""))
    code = """
        call_command("migrate", "shop", verbosity=0)
        def insert_without_key():
            connection.cursor().execute("INSERT INTO shop_order (amount) VALUES (7)")
            return Order.objects.filter(amount=7).latest("pk").pk
        order = Gift.objects.create(customer=Customer.objects.create())
        order.tags.add(Tag.objects.create())
        if connection.vendor != "postgresql":
            assert insert_without_key() == order.pk + 1
        migrate()
        call_command("makemigrations", "--check", verbosity=0)
        if connection.vendor == "postgresql":
            assert insert_without_key() == 1
        else:
            raises(DatabaseError, insert_without_key)
        assert Gift.objects.get(customer__isnull=False, tags__isnull=False) == order
        raises(IntegrityError, Order.objects.create, customer_id=5)
        # MySQL itself has no RETURNING.
        if connection.vendor == "mysql":
            connection.features.can_return_columns_from_insert = False
        for tag in (Tag.objects.create(), Tag.objects.create(pk=5)):
            assert Tag.objects.filter(pk=tag.pk).exists()
    """
    run(site, code)


REPLICA = """
    import os, pathlib, select, sys, types
    from nivis.django import _adoption
    # No test knows how long the rollout takes. So the start is far off, and the clock skips to it.
    skip = pathlib.Path("skip")
    now = lambda: time.time() + float(skip.read_text())
    _adoption.time = types.SimpleNamespace(time=now, sleep=time.sleep)
    print("ready", flush=True)
    saved = 0
    while not select.select([sys.stdin], [], [], 0.002)[0]:
        Order(amount=os.getpid()).save()
        Order.objects.bulk_create([Order(amount=os.getpid()) for _ in range(20)])
        saved += 21
    assert Order.objects.filter(amount=os.getpid()).count() == saved > 0
"""


@pytest.mark.parametrize("engine", COUNT_FROM_IDS)
def test_the_manuals_recipe_loses_no_row_and_fails_no_save(site, engine, request):
    def start(**variables):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        replica = site.start("-c", program(REPLICA), env=site.env | variables, **pipes)
        assert replica.stdout.readline() == "ready\n"
        return replica

    def stop(replica):
        replica.communicate("stop", timeout=PATIENCE)
        assert replica.returncode == 0

    use_new(site, engine, request)
    run(site, "migrate()", AUTO_FIELD=COUNTER)
    site.write({"skip": "0"})
    old, switch = start(AUTO_FIELD=COUNTER), datetime.now(timezone.utc) + timedelta(days=1)
    new = [start(NIVIS_DJANGO_START=switch.isoformat()) for _ in range(2)]
    time.sleep(0.5)
    stop(old)
    site.write({"next": str(switch.timestamp() - time.time() - 1)})
    (site.folder / "next").replace(site.folder / "skip")
    code = """
        while Order.objects.filter(pk__gt=2**40).values("amount").distinct().count() < 2:
            time.sleep(0.2)
    """
    run(site, code)
    # SQLite cannot change a table's schema beside a writer without failing one of the two.
    if engine == "sqlite3":
        [stop(new.pop()) for _ in range(2)]
    run(site, "migrate(); Order.objects.create()")
    [stop(replica) for replica in new]


def test_a_start_without_a_time_zone_is_refused(site, request):
    use_new(site, "sqlite3", request)
    site.env["NIVIS_DJANGO_START"] = "2027-03-01 04:00"
    check = site.start("-m", "django", "check", stderr=subprocess.PIPE)
    assert "give a time with its zone" in check.communicate(timeout=PATIENCE)[1]
