"""A key that nivis has just made is only ever inserted.

Django's `save()` tries an UPDATE with any key that a field gives it, which overwrites a row that has
that key. A field has no public way to prevent that. So the field gives its own model a `_save_table`,
the method that chooses between UPDATE and INSERT. Django's classes stay as they are.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from django.db.models import Field, Model

_NEW_KEY = "nivis_new_key"


def note_new_key(instance: Model, key: int) -> None:
    """An object keeps its key if `bulk_create` fails, and may then be saved by itself."""
    setattr(instance._state, _NEW_KEY, key)


def only_insert_new_keys(model: type[Model], field: Field[Any, Any]) -> None:
    """Makes `save()` treat an object without a key as it does with a `BigAutoField`."""
    own_method = vars(model).get("_save_table")

    def _save_table(
        self: Any,  # noqa: ANN401
        raw: bool = False,
        cls: type[Model] | None = None,
        force_insert: object = False,
        force_update: bool = False,
        using: str | None = None,
        update_fields: object = None,
    ) -> object:
        save = own_method.__get__(self) if own_method else super(model, self)._save_table
        # An object of a child model is saved in several tables.
        if cls is not model or model._meta.pk is not field:
            return save(raw, cls, force_insert, force_update, using, update_fields)
        given = key = getattr(self, field.attname)
        noted = vars(self._state).get(_NEW_KEY)
        is_new = given is None or (self._state.adding and given == noted)
        if is_new and (force_update or update_fields):
            raise ValueError("Cannot force an update in save() with no primary key.")
        if given is None:
            key = field.get_pk_value_on_save(self)
            setattr(self, field.attname, key)
        try:
            updated = save(raw, cls, force_insert or is_new, force_update, using, update_fields)
        except BaseException:
            setattr(self, field.attname, given)
            raise
        vars(self._state).pop(_NEW_KEY, None)
        # On MySQL, Django reads the key back from the counter, which is 0 if there is none.
        if not getattr(self, field.attname):
            setattr(self, field.attname, key)
        return updated

    model._save_table = _save_table  # type: ignore[attr-defined]
