from django.contrib import admin
from django.urls import path
from rest_framework.routers import SimpleRouter

from .api import Orders

router = SimpleRouter()
router.register("orders", Orders)
urlpatterns = [path("admin/", admin.site.urls), *router.urls]
