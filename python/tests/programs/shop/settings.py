import json
import os

if "USE_PYMYSQL" in os.environ:
    import pymysql

    pymysql.install_as_MySQLdb()

DEFAULT_AUTO_FIELD = os.environ.get("AUTO_FIELD", "nivis.django.IdField")
DATABASES = {"default": json.loads(os.environ["DATABASE"])}

INSTALLED_APPS = ["shop"]
INSTALLED_APPS += [f"django.contrib.{it}" for it in ("admin", "auth", "contenttypes", "messages")]
MIGRATION_MODULES = {"shop": "shop_migrations"}
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
SESSION_ENGINE = "django.contrib.sessions.backends.signed_cookies"
SECRET_KEY = "for tests"
ROOT_URLCONF = "shop.urls"
STATIC_URL = "/static/"
PROCESSORS = [
    "django.template.context_processors.request",
    "django.contrib.auth.context_processors.auth",
    "django.contrib.messages.context_processors.messages",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": PROCESSORS},
    }
]
REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
