"""Which layout a Django project gets, and that its libraries keep its keys exact."""

import shutil

import pytest
from django_support import run, use, use_new

import nivis

TIME_OF_A_KEY = """
    import sys
    from datetime import datetime, timezone
    assert not nivis.status().ready
    assert abs(datetime.now(timezone.utc) - nivis.decode(Order.objects.last().pk).time).days == 0
"""


@pytest.mark.parametrize("engine", ["postgresql", "mysql", "sqlite3"])
def test_it_follows_the_layout_that_its_namespace_has(site, engine, request):
    use_new(site, engine, request)
    run(site, "migrate(); Order.objects.create()", NIVIS_LAYOUT="twitter")
    code = "    assert nivis.decode(Order.objects.create().pk).datacenter is not None"
    run(site, TIME_OF_A_KEY + code)


def test_a_copy_of_a_database_without_its_store_goes_on_with_wide_keys(site):
    use(site, "sqlite3", NAME="db")
    old = run(site, "migrate(); print(Order.objects.create().pk)", NIVIS_LAYOUT="default")
    shutil.rmtree(site.folder / "db.nivis")
    code = """
        import asyncio
        async def view():
            return nivis.next_id()
        print(asyncio.run(view()))
    """
    assert int(run(site, code)) > int(old) > 2**53


@pytest.mark.parametrize(
    "variables", [{"NIVIS_STORE": "none", "NIVIS_NODE": "1"}, {"NIVIS_DATACENTER": "1"}]
)
def test_settings_that_need_the_default_layout_keep_it(site, variables):
    use(site, "sqlite3", NAME="db")
    assert nivis.decode(int(run(site, "print(nivis.next_id())", **variables))).time.year >= 2026
    run(site, "assert nivis.next_id() > 2**53", **variables)


def test_the_keys_of_a_new_project_pass_through_javascript_and_graphql(site):
    use(site, "sqlite3", NAME="db")
    code = """
        import json, ninja, strawberry, strawberry_django
        from django.core import checks
        from django.http import JsonResponse
        migrate()
        keys = [it.pk for it in Order.objects.bulk_create([Order() for _ in range(1000)])]
        class OrderSchema(ninja.ModelSchema):
            class Meta:
                model, fields = Order, ["id"]
        # JavaScript reads each number as a float.
        for text in (JsonResponse({"id": keys[-1]}).content, OrderSchema(id=keys[-1]).model_dump_json()):
            assert json.loads(text, parse_int=float) == {"id": keys[-1]}
        assert len({float(key) for key in keys}) == 1000 and 2**40 < min(keys) < max(keys) < 2**53
        assert not checks.run_checks(databases=["default"])

        @strawberry_django.type(Order)
        class OrderType:
            id: strawberry.auto
        @strawberry.type
        class Query:
            orders: list[OrderType] = strawberry_django.field()
        reply = strawberry.Schema(Query).execute_sync("{ orders { id } }")
        assert [it["id"] for it in reply.data["orders"]] == [str(key) for key in keys], reply
    """
    run(site, code)
    run(site, TIME_OF_A_KEY)


def test_the_check_finds_the_numbers_of_ninja_in_a_wide_layout(site):
    use(site, "sqlite3", NAME="db")
    run(site, "nivis.next_id()", NIVIS_LAYOUT="default")
    code = """
        import ninja
        from django.core import checks
        from nivis.pydantic import Id
        class Plain(ninja.ModelSchema):
            class Meta:
                model, fields = Order, ["id", "customer", "tags", "amount"]
        class Strings(ninja.ModelSchema):
            id: Id
            customer_id: Id | None
            class Meta:
                model, fields = Order, ["amount"]
        class ByHand(ninja.Schema):
            customer_id: int
            amount: int
        assert Strings.from_orm(Order(id=1, customer_id=2)).model_dump_json().count('"') == 10
        api = ninja.NinjaAPI()
        @api.post("/", response=Strings)
        def echo(request, order: Strings):
            return Order(id=order.id)
        from ninja.testing import TestClient
        post = lambda id, client=TestClient(api): client.post("/", json={"id": id, "customer_id": None})
        assert post(str(2**60)).json()["id"] == str(2**60)
        assert b"may have been rounded" in post(2**60).content
        assert not checks.run_checks()
        for error in checks.run_checks(databases=["default"]):
            print(error.id, error.obj, error.msg.split(" in ")[1].split(":")[0])
    """
    assert sorted(run(site, code).splitlines()) == [
        "nivis.E001 __main__.Plain id, customer, tags",
        "nivis.W001 __main__.ByHand customer_id",
    ]


BLOG = """
    from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
    from django.db import models
    from taggit.managers import TaggableManager
    from taggit.models import CommonGenericTaggedItemBase, TaggedItemBase
    class Generic(models.Model):
        content_type = models.ForeignKey("contenttypes.ContentType", models.CASCADE)
        object_id = models.PositiveIntegerField()
        target = GenericForeignKey()
        class Meta:
            abstract = True
    class Comment(Generic): ...
    class Log(Generic): ...
    class Like(Generic):
        object_id = models.PositiveBigIntegerField()
    class Tagged(CommonGenericTaggedItemBase, TaggedItemBase):
        object_id = models.BigIntegerField()
    class Post(models.Model):
        comments, likes, tags = GenericRelation(Comment), GenericRelation(Like), TaggableManager()
    class Page(models.Model):
        tags = TaggableManager(through=Tagged)
"""


def test_the_check_finds_generic_keys_of_32_bits_and_its_fix_works(site, request):
    use_new(site, "postgresql", request)
    settings = """
        from shop.settings import *
        INSTALLED_APPS += ["taggit", "blog"]
        MIGRATION_MODULES = {it.rpartition(".")[2]: None for it in INSTALLED_APPS}
    """
    site.write({"blog/__init__.py": "", "blog/models.py": BLOG, "with_blog.py": settings})
    code = """
        from django.core import checks
        from blog.models import Page
        for error in checks.run_checks():
            print(error.id, error.obj, "blog.Post" in error.msg, "through" in error.hint)
        call_command("migrate", run_syncdb=True, verbosity=0)
        Page.objects.create().tags.add("news")
        assert Page.objects.get(tags__name="news")
    """
    assert sorted(run(site, code, DJANGO_SETTINGS_MODULE="with_blog").splitlines()) == [
        "nivis.E003 blog.Comment.object_id True False",
        "nivis.E003 taggit.TaggedItem.object_id True True",
        "nivis.W003 blog.Log.object_id False False",
    ]
