"""Run by `django test`, from test_django.py."""

from django.contrib.auth.models import User
from django.core import serializers
from django.test import TestCase, TransactionTestCase
from drf_spectacular.generators import SchemaGenerator
from rest_framework.schemas.openapi import AutoSchema

import nivis

from . import api
from .models import Customer, Gift, Order, Tag


def are_ours(*ids):
    nodes = {nivis.decode(id).node for id in ids}
    return (
        2**40 < min(ids) <= max(ids) < 2**53
        and len(set(ids)) == len(ids)
        and nodes == {nivis.status().node}
    )


class Models(TestCase):
    def test_the_key_comes_at_the_first_save(self):
        customer = Customer(name="a")
        assert customer.pk is None
        customer.save()
        gift = Gift.objects.create(customer=customer)
        tags = Tag.objects.bulk_create([Tag(), Tag()])
        gift.tags.add(*tags)
        links = Order.tags.through.objects.values_list("pk", flat=True)
        assert are_ours(customer.pk, gift.pk, *(tag.pk for tag in tags))
        assert max(links) < 2**31
        assert customer.order_set.get().gift.tags.count() == 2

    def test_saving_an_object_whose_key_exists_updates_it(self):
        key = Customer.objects.create(name="a").pk
        Customer(pk=key, name="b").save()
        assert list(Customer.objects.values_list()) == [(key, "b")]

    def test_fixtures_keep_their_keys(self):
        rows = '[{"model": "shop.tag", "pk": 5, "fields": {}}, {"model": "shop.tag", "fields": {}}]'
        for row in serializers.deserialize("json", rows):
            row.save()
        old, new = Tag.objects.order_by("pk")
        assert old.pk == 5 and are_ours(new.pk)


class Admin(TransactionTestCase):
    def test_an_object_with_inlines(self):
        self.client.force_login(User.objects.create_superuser("root"))
        form = {"name": "a", "order_set-TOTAL_FORMS": 1, "order_set-INITIAL_FORMS": 0}
        reply = self.client.post("/admin/shop/customer/add/", form | {"order_set-0-amount": 3})
        order = Order.objects.get()
        assert reply.status_code == 302 and are_ours(order.pk, order.customer_id)
        page = self.client.get(f"/admin/shop/customer/{order.customer_id}/change/")
        self.assertContains(page, f'value="{order.pk}"')


class Api(TestCase):
    def post(self, **body):
        return self.client.post("/orders/", body, "application/json")

    def test_ids_and_foreign_keys_are_strings(self):
        customer, tag = Customer.objects.create(name="a"), str(Tag.objects.create().pk)
        buyer = str(customer.pk)
        reply = self.post(customer=buyer, tags=[tag], amount=3).json()
        id = str(Order.objects.get().pk)
        order = {"id": id, "customer": buyer, "tags": [tag], "amount": 3}
        assert reply == order | {"pk": id, "customer_id": buyer, "buyer": buyer}
        assert self.client.get(f"/orders/{id}/").json() == reply
        assert api.CustomerSerializer(customer).data == {"id": buyer, "order_set": [order]}
        gift = Gift.objects.create()
        assert api.GiftSerializer(gift).data == {"id": str(gift.pk), "order_ptr_id": str(gift.pk)}

    def test_a_number_that_may_have_been_rounded_is_refused(self):
        reply = self.post(customer=Customer.objects.create(pk=2**60, name="a").pk)
        self.assertContains(reply, "as a string", status_code=400)
        for wrong in (1.5, True, "12x", "-1", "9" * 30, [], "\ud800"):
            body = {"customer": wrong}
            assert not api.OrderSerializer(data=body).is_valid()
        old = Customer.objects.create(pk=5, name="b")
        assert self.post(customer=old.pk).json()["customer"] == "5"

    def test_openapi_says_so(self):
        schema = SchemaGenerator().get_schema(public=True)
        [parameter] = schema["paths"]["/orders/{id}/"]["get"]["parameters"]
        assert parameter["schema"]["type"] == "string"
        built_in = AutoSchema().map_serializer(api.OrderSerializer())
        for order in (schema["components"]["schemas"]["Order"], built_in):
            types = {name: it.get("items", it)["type"] for name, it in order["properties"].items()}
            assert types.pop("amount") == "integer" and set(types.values()) == {"string"}
