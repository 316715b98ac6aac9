"""Shows that an installed package works. It needs nothing but nivis."""

import tempfile

import nivis

with tempfile.TemporaryDirectory() as folder:
    nivis.configure(store=folder)
    assert nivis.next_id() < nivis.next_id()
    nivis.close()
