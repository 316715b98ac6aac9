"""IdField as the default field of code that others wrote. scripts/test django-outside gets that code."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django_support import COUNTER, use_new

ID_FIELD = "nivis.django.IdField"
ENGINES = ["sqlite3", "postgresql", "mysql"]
# Seconds after which a whole suite counts as hung.
PATIENCE = 3600

DJANGOS_SUITES = """
    basic bulk_create custom_pk defer delete delete_regress force_insert_update generic_relations
    get_or_create lookup m2m_regress m2m_signals m2m_through many_to_many many_to_one many_to_one_null
    model_fields model_inheritance model_inheritance_regress model_regress one_to_one
    order_with_respect_to proxy_models queries save_delete_hooks select_related signals transactions
    update update_only_fields
"""

# The tests that fail: the reason, on which databases, and their names.
CANNOT_APPLY = [
    (
        "It counts the queries of a batch whose rows have no key. Ours have one more value.",
        ["sqlite3"],
        ["test_explicit_batch_size_respects_max_batch_size"],
    ),
    (
        "It expects no key after ignore_conflicts. A key from before the INSERT stays, as a UUID does.",
        ENGINES,
        ["test_ignore_conflicts_ignore"],
    ),
    (
        "It asserts that the default field is AutoField.",
        ENGINES,
        ["test_abstract_model_with_regular_python_mixin_mro"],
    ),
    (
        "It copies a key into an unrelated IntegerField, which has 32 bits.",
        ["postgresql", "mysql"],
        [
            "RelatedLookupTypeTests",
            "test_custompk_m2m",
            "test_queries_content_type_restriction",
            "test_values_in_subquery",
        ],
    ),
]


def failures_of(site, *command):
    """Runs a suite of unittest, and gives the names of the tests that failed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    tests = site.start(*command, "--noinput", "--parallel=1", **pipes)
    report = tests.communicate(timeout=PATIENCE)[0]
    (site.folder / "report.txt").write_text(report)
    ending = re.search(r"^Ran [1-9]\d* tests.*\n\n.*", report, re.MULTILINE)
    assert ending, report
    print("\n", *ending[0].split(), "in", site.folder / "report.txt")
    return sorted(re.findall(r"^(?:FAIL|ERROR): \w+ \([\w.]+\.(\w+)\)", report, re.MULTILINE))


@pytest.mark.parametrize("engine", ENGINES)
def test_djangos_model_tests(site, engine, request):
    use_new(site, engine, request)
    charset = "utf8mb4" if engine == "mysql" else "UTF8"
    settings = f"""
        import json, os
        from test_sqlite import *
        DEFAULT_AUTO_FIELD = "{ID_FIELD}"
        if "{engine}" != "sqlite3":
            for alias in DATABASES:
                test = {{"TEST": {{"NAME": f"test_{{alias}}", "CHARSET": "{charset}"}}}}
                DATABASES[alias] = json.loads(os.environ["DATABASE"]) | test
    """
    site.write({"with_ids.py": settings})
    site.env["PYTHONPATH"] = str(site.folder)
    tests = shutil.copytree(Path(os.environ["DJANGO_SOURCE"], "tests"), site.folder / "tests")
    # Our system check refuses generic keys of 32 bits. This is the fix that it names.
    for models in tests.glob("*/models.py"):
        narrow = r"(object_id\d? = models\.(Positive)?)IntegerField"
        models.write_text(re.sub(narrow, r"\1BigIntegerField", models.read_text()))
    failed = failures_of(site, "tests/runtests.py", "--settings=with_ids", *DJANGOS_SUITES.split())
    assert failed == sorted(
        it for _, where, names in CANNOT_APPLY if engine in where for it in names
    )


ADD_ROWS = """
from django.contrib.auth.models import User
from hc.accounts.models import Project
from hc.api.models import Channel, Check
project = Project.objects.first() or Project.objects.create(owner=User.objects.create())
check = Check.objects.create(project=project)
check.channel_set.add(Channel.objects.create(project=project))
check.ping("127.0.0.1", "http", "GET", "", b"", "success", None)
print(*Check.objects.filter(channel__isnull=False, ping__n=1).order_by("pk").values_list("pk", flat=True))
"""


@pytest.mark.parametrize("engine", ["postgresql", "mysql"])
def test_healthchecks_adopts_it_and_passes_its_tests(site, engine, request):
    """Its keys have 32 bits, so it takes the manual's first step too."""

    def manage(*command):
        return site.run("manage.py", *command, "-v0")

    def migrate_to(field):
        settings = f"""
            import json, os
            DATABASES = {{"default": json.loads(os.environ["DATABASE"])}}
            DEFAULT_AUTO_FIELD = "{field}"
        """
        site.write({"hc/local_settings.py": settings})
        manage("makemigrations")
        manage("migrate")
        return [int(key) for key in manage("shell", "-c", ADD_ROWS).split()]

    use_new(site, engine, request)
    project = Path(os.environ["HEALTHCHECKS"])
    without_git = shutil.ignore_patterns(".git")
    shutil.copytree(project / "source", site.folder, ignore=without_git, dirs_exist_ok=True)
    site.env |= {"DJANGO_SETTINGS_MODULE": "hc.settings", "PYTHONPATH": str(project / "packages")}
    assert migrate_to("django.db.models.AutoField") == [1]
    assert migrate_to(COUNTER) == [1, 2]
    *old, new = migrate_to(ID_FIELD)
    assert old == [1, 2] and 2**40 < new < 2**53
    manage("check", "--database", "default")
    assert not failures_of(site, "manage.py", "test")
