"""The code of docs/python.md, as it stands there."""

import json
import re
import socket
import textwrap
from pathlib import Path

import pytest
from support import request

import nivis

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()
BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)
# A block that starts with a comment such as `# shop/models.py` is that file.
FILES = {name[1]: block for block in BLOCKS if (name := re.match(r"# (\S+\.py)\n", block))}


def write(site, files):
    for name, text in files.items():
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / name).write_text(textwrap.dedent(text))


@pytest.mark.parametrize("block", [block for block in BLOCKS if block not in FILES.values()])
def test_an_example_runs(site, block):
    site.script(block.replace("postgres://app:secret@db/shop", site.url))
    assert site.leases() and not site.holders()


def test_django(site):
    settings = """
        import os
        from psycopg.conninfo import conninfo_to_dict
        url = conninfo_to_dict(os.environ["NIVIS_STORE"])
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql",
                                 "NAME": url.pop("dbname"), "OPTIONS": url}}
    """
    write(site, FILES | {"settings.py": settings, "shop/migrations/__init__.py": ""})
    site.env["DJANGO_SETTINGS_MODULE"] = "settings"
    site.run("-m", "django", "makemigrations")
    assert "default=nivis.next_id" in (site.folder / "shop/migrations/0001_initial.py").read_text()
    output = site.script("""
        import django
        from django.core.management import call_command
        django.setup()
        call_command("migrate", verbosity=0)
        call_command("makemigrations", "--check", verbosity=0)
        from shop.models import Order
        orders = [Order.objects.create(), *Order.objects.bulk_create([Order(), Order()])]
        print(*(order.id for order in orders))
    """)
    stored = site.sql("SELECT id FROM shop_order ORDER BY id")
    assert [str(id) for (id,) in stored] == output.split() and len(stored) == 3


@pytest.mark.parametrize("with_recipe", [True, False])
def test_sqlalchemy_and_alembic(site, with_recipe):
    write(site, FILES | {"alembic.ini": "[alembic]\nscript_location = migrations\n"})
    if not with_recipe:
        env = FILES["migrations/env.py"].replace("include_name=include_name", "")
        write(site, {"migrations/env.py": env})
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


def test_fastapi(site):
    write(site, FILES)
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
    output = site.script(f"""
        import api, pydantic
        assert api.Order.model_validate_json('{json.dumps(order)}').model_dump() == {{"id": {order["id"]}}}
        try:
            api.Order.model_validate_json('{{"id": {order["id"]}}}')
        except pydantic.ValidationError as error:
            print(error)
    """)
    assert "string" in output
