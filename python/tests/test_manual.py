"""The code of docs/python.md, as it stands there."""

import json
import re
import socket
from pathlib import Path

import pytest
from support import request

import nivis

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()
BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
# A block that starts with a comment such as `# shop/models.py` is that file.
FILES = {name[1]: block for block in BLOCKS if (name := re.match(r"# (\S+\.py)\n", block))}


@pytest.mark.parametrize("block", [block for block in BLOCKS if block not in FILES.values()])
def test_an_example_runs(site, block):
    site.script(block.replace("postgres://app:secret@db/shop", site.url))
    assert site.leases() and not site.holders()


def test_django(site):
    """test_django.py has the rest, for a project with the same line."""
    settings = """
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}}
    """
    site.write(FILES | {"settings.py": FILES["settings.py"] + settings})
    site.env["DJANGO_SETTINGS_MODULE"] = "settings"
    del site.env["NIVIS_STORE"]
    output = site.script("""
        import django, json
        from django.core.management import call_command
        from django.db import connection
        from django.test.utils import CaptureQueriesContext
        django.setup()
        from serializers import Order, OrderSerializer
        call_command("migrate", run_syncdb=True, skip_checks=False, verbosity=0)
        with CaptureQueriesContext(connection) as queries:
            Order().save()
            order = Order.objects.create()
        assert [query["sql"][:6] for query in queries] == ["INSERT", "INSERT"]
        print(json.dumps(OrderSerializer(order).data))
    """)
    assert int(json.loads(output)["id"], 10) > 2**40 and (site.folder / "db.sqlite3.nivis").is_dir()


ALEMBIC = """
    import os, alembic, models, sqlalchemy
    context = alembic.context
    with sqlalchemy.create_engine(os.environ["DATABASE_URL"]).begin() as connection:
        context.configure(connection, target_metadata=models.Base.metadata, {options})
        context.run_migrations()
"""


@pytest.mark.parametrize("case", ["plain", "among our tables", "all schemas"])
def test_sqlalchemy_and_alembic(site, case):
    [recipe] = re.findall(r"`context.configure\((.*)\)`", PAGE)
    options = {"among our tables": recipe, "all schemas": f"{recipe}, include_schemas=True"}
    env = ALEMBIC.format(options=options.get(case, ""))
    ini = "[alembic]\nscript_location = migrations\n"
    site.write(FILES | {"alembic.ini": ini, "migrations/env.py": env})
    if case == "among our tables":
        site.env["NIVIS_STORE"] += "?schema=public"
    site.env["DATABASE_URL"] = site.url.replace("postgres:", "postgresql+psycopg:")
    output = site.script("""
        import os, pathlib, shutil, alembic.config, nivis, sqlalchemy.orm
        from models import Order
        nivis.next_id()
        os.mkdir("migrations/versions")
        templates = pathlib.Path(alembic.__file__).parent / "templates"
        shutil.copy(templates / "generic/script.py.mako", "migrations")
        alembic.config.main(["-q", "revision", "--autogenerate"])
        alembic.config.main(["-q", "upgrade", "head"])
        with sqlalchemy.orm.Session(sqlalchemy.create_engine(os.environ["DATABASE_URL"])) as session:
            session.add_all([Order(), Order()])
            session.commit()
        print(nivis.status().node)
    """)
    [migration] = site.folder.glob("migrations/versions/*.py")
    assert "orders" in migration.read_text() and "nivis_leases" not in migration.read_text()
    nodes = [nivis.decode(id).node for (id,) in site.sql("SELECT id FROM orders")]
    assert nodes == [int(output)] * 2


MORE_VIEWS = """
@app.get("/orders/{id}")
async def read_order(id: Id) -> Order:
    return Order(id=id)

@app.put("/orders")
def put_orders(orders: list[Order]) -> list[Order]:
    return [Order(id=order.id) for order in orders]
"""


def test_fastapi(site):
    site.write(FILES | {"api.py": FILES["api.py"] + MORE_VIEWS})
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd, port = listener.fileno(), listener.getsockname()[1]
        site.start("-m", "uvicorn", "--fd", str(fd), "api:app", pass_fds=[fd])
    order = json.loads(request(port, "/orders", "POST"))
    assert isinstance(order["id"], str) and int(order["id"]) > 2**53
    assert json.loads(request(port, f"/orders/{order['id']}")) == order
    schema = json.loads(request(port, "/openapi.json"))["components"]["schemas"]["Order"]
    assert schema["properties"]["id"]["type"] == "string"
    with pytest.raises(AssertionError, match="not one of its digits"):
        request(port, "/orders/12x")
    reply = request(port, "/orders", "PUT", json.dumps([order, {"id": 2**53 - 1}]))
    assert json.loads(reply) == [order, {"id": str(2**53 - 1)}]
    with pytest.raises(AssertionError, match="may have been rounded"):
        request(port, "/orders", "PUT", json.dumps([{"id": int(order["id"])}]))
    output = site.script(f"""
        import api, pydantic
        assert api.Order.model_validate_json('{json.dumps(order)}').model_dump() == {{"id": {order["id"]}}}
        try:
            api.Order.model_validate_json('{{"id": {order["id"]}}}')
        except pydantic.ValidationError as error:
            print(error)
    """)
    assert "string" in output
