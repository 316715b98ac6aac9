"""For Django: `DEFAULT_AUTO_FIELD = "nivis.django.IdField"`."""

from django.core import checks
from django.core.signals import request_started
from django.db.backends.signals import connection_created
from django.db.models.signals import pre_migrate

from nivis._default import Framework, generator

from . import _checks, _folder, _layout, _leases, _store, _strawberry
from ._field import IdField

__all__ = ["IdField"]


class _Django(Framework):
    def find_store(self) -> str:
        return _store.of_default_database()

    def find_layout(self, settings: dict[str, str], *, for_a_lease: bool) -> str:
        return _layout.of_namespace(settings, for_a_lease=for_a_lease)

    def is_long_lived(self) -> bool:
        return _leases.serves_requests()

    def before_lease(self, settings: dict[str, str]) -> None:
        _leases.note_use()
        _folder.prepare(settings)

    def look_after_lease(self, settings: dict[str, str]) -> None:
        _leases.release_if_idle(settings)
        _folder.hand_over(settings)


generator.framework = _Django()
connection_created.connect(_store.leave_test_database)
connection_created.connect(_leases.watch_transactions)
request_started.connect(_leases.before_request)
pre_migrate.connect(_checks.prepare_store)
checks.register(_checks.check_project)
checks.register(_checks.check_store, checks.Tags.database)
_strawberry.register_field()
