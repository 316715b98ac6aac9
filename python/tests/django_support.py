"""Running code in the project of programs/shop, whose only line about nivis is DEFAULT_AUTO_FIELD."""

import json
import textwrap
from urllib.parse import urlsplit

import pymysql
from support import ODD_PASSWORD

SETUP = """
import django
django.setup()
from django.core.management import call_command
from django.db import connection, transaction, IntegrityError, DatabaseError
from shop.models import *
import nivis, time, unittest
raises = unittest.TestCase().assertRaises
def migrate():
    call_command("makemigrations", "shop", verbosity=0)
    call_command("migrate", "shop", verbosity=0)
"""
COUNTER = "django.db.models.BigAutoField"


def use(site, engine, **database):
    site.env.pop("NIVIS_STORE", None)
    database = json.dumps({"ENGINE": f"django.db.backends.{engine}"} | database)
    site.env |= {"DATABASE": database, "DJANGO_SETTINGS_MODULE": "shop.settings"}
    site.write({"shop_migrations/__init__.py": ""})


def use_new(site, engine, request):
    """An empty database of that kind."""
    if engine == "mysql":
        use(site, engine, **mysql(request.getfixturevalue("mariadb")))
    elif engine == "postgresql":
        use(site, engine, **postgresql(site))
    else:
        use(site, engine, NAME="db", OPTIONS={"timeout": 100})


def program(code):
    return SETUP + textwrap.dedent(code)


def run(site, code, **variables):
    before, site.env = site.env, site.env | variables
    try:
        return site.script(program(code))
    finally:
        site.env = before


def postgresql(site):
    login = {"USER": "app", "PASSWORD": "hunter2", "NAME": "postgres"}
    return login | {"HOST": "127.0.0.1", "PORT": urlsplit(site.url).port}


def mysql(mariadb):
    login = {"user": "app", "password": ODD_PASSWORD}
    with pymysql.connect(host="127.0.0.1", port=mariadb[0], **login) as connection:
        connection.query("DROP DATABASE IF EXISTS shop")
        connection.query("CREATE DATABASE shop")
    login = {"USER": "app", "PASSWORD": ODD_PASSWORD, "NAME": "shop"}
    return login | {"HOST": "127.0.0.1", "PORT": mariadb[0]}
