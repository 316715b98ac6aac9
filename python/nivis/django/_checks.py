"""The system checks. Only those that are asked to use a database contact the store."""

import contextlib
import sys
from collections.abc import Sequence

from django.apps import AppConfig, apps
from django.conf import settings
from django.core import checks
from django.db import DEFAULT_DB_ALIAS
from django.urls import get_resolver

import nivis
from nivis._default import generator
from nivis._settings import with_variables

from . import _generic_check, _layout, _ninja_check, _rest_check, _store


def check_project(**_: object) -> list[checks.CheckMessage]:
    return _generic_check.check_generic_relations() + _check_numbers(_layout_without_store())


def check_store(databases: Sequence[str] | None = None, **_: object) -> list[checks.CheckMessage]:
    if DEFAULT_DB_ALIAS not in (databases or ()) or _store.is_testing():
        return []
    try:
        layout = _try_a_lease()
    except nivis.Error as error:
        # `migrate` runs this check too, perhaps as a user who never makes an ID.
        level = checks.ERROR if sys.argv[1:2] == ["check"] else checks.WARNING
        message = f"This user cannot save objects that need an ID: {error}"
        return [checks.CheckMessage(level, message, id="nivis.E004")]
    return [] if _layout_without_store() else _check_numbers(layout)


def _check_numbers(layout: str | None) -> list[checks.CheckMessage]:
    if not layout or not _layout.is_wide(layout):
        return []
    # The URLs import the views, and those the serializers.
    if getattr(settings, "ROOT_URLCONF", None):
        get_resolver().url_patterns  # noqa: B018
    return _rest_check.check_serializers() + _ninja_check.check_schemas()


def prepare_store(app_config: AppConfig, using: str, **_: object) -> None:
    """Makes the table of leases as the user who migrates. The application's may create nothing."""
    # The signal comes once for each app.
    is_first = app_config is next((it for it in apps.get_app_configs() if it.models_module), None)
    if is_first and using == DEFAULT_DB_ALIAS and not _store.is_testing():
        # The check reports a failure, and a migration may need no ID.
        with contextlib.suppress(nivis.Error):
            _try_a_lease()


def _try_a_lease() -> str:
    """Leases a node from a database and gives it back, which needs each right. Gives the layout."""
    complete = generator.with_layout(generator.with_store(), for_a_lease=True)
    if _store.is_database(complete["store"]):
        # A running replica may hold a fixed node.
        any_node = {key: it for key, it in complete.items() if key not in ("node", "worker")}
        with nivis.Generator._of(any_node) as trial:
            trial.next_id()
    return complete["layout"]


def _layout_without_store() -> str | None:
    # A wrong setting is an error at the first ID, and in the check of the store.
    with contextlib.suppress(nivis.ConfigError):
        chosen = with_variables(generator.given)
        if "layout" in chosen or chosen.get("store", "").strip() == "none":
            return generator.layout
    return None
