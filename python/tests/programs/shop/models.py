from django.db import models


class Customer(models.Model):
    name = models.CharField(max_length=20, unique=True)


class Tag(models.Model):
    pass


class Order(models.Model):
    customer = models.ForeignKey(Customer, models.CASCADE, null=True)
    tags = models.ManyToManyField(Tag, blank=True)
    amount = models.BigIntegerField(default=0)


class Gift(Order):
    pass
