from rest_framework import serializers, viewsets

from nivis.rest_framework import ModelSerializer, StringIds

from .models import Customer, Gift, Order


class OrderSerializer(ModelSerializer):
    buyer = serializers.IntegerField(source="customer.id", read_only=True, allow_null=True)

    class Meta:
        model = Order
        fields = ("id", "pk", "customer", "customer_id", "buyer", "tags", "amount")


class CustomerSerializer(ModelSerializer):
    class Meta:
        model = Customer
        fields = ("id", "order_set")
        depth = 1


class GiftSerializer(StringIds, serializers.ModelSerializer):
    class Meta:
        model = Gift
        fields = ("id", "order_ptr_id")


class Orders(viewsets.ModelViewSet):
    queryset = Order.objects.all()
    serializer_class = OrderSerializer
