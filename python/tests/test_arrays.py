import ctypes
from array import array

import numpy as np
import pytest

import nivis


@pytest.mark.parametrize(
    "make", [lambda n: np.empty(n, np.int64), lambda n: array("q", bytes(8 * n))]
)
@pytest.mark.parametrize("count", [0, 1, 200_000])
def test_an_array_is_filled_and_decoded(tmp_path, make, count):
    nivis.configure(store=tmp_path)
    ids, before = make(count), nivis.next_id()
    nivis.fill(ids)
    made = [before, *ids.tolist(), nivis.next_id()]
    assert made == sorted(set(made))
    times = np.frombuffer(nivis.decode_times(ids), "datetime64[us]")
    assert len(times) == count
    for id, time in zip(ids[::999], times[::999]):
        assert nivis.decode(id).time.replace(tzinfo=None) == time.item()


def test_other_shapes_of_array(tmp_path):
    with nivis.Generator(store=tmp_path, layout="js-safe") as ids:
        ids.fill(made := (ctypes.c_int64 * 5000)())
    times = nivis.decode_times(made, layout=ids.layout)
    assert nivis.decode_times(np.array(made)[::-2], layout=ids.layout) == times[::-2]
    assert times[0] == round(nivis.decode(made[0], layout=ids.layout).time.timestamp() * 1e6)


@pytest.mark.parametrize("call", [nivis.fill, nivis.decode_times])
@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (np.zeros(3), "floats rounds"),
        (np.zeros(4, np.int32), "cannot hold"),
        (np.zeros(3, np.dtype(np.int64).newbyteorder()), "cannot hold"),
        (np.zeros(3, "datetime64[us]"), "cannot hold"),
        (np.zeros(3, object), "cannot hold"),
        (np.zeros((2, 2), np.int64), "2 dimensions"),
        (bytearray(8), "cannot hold"),
        ([1, 2], "list cannot hold"),
    ],
)
def test_what_cannot_hold_ids_is_refused(call, wrong, words):
    with pytest.raises(TypeError, match=words):
        call(wrong)


def test_wrong_values_and_unwritable_arrays_are_refused():
    for ids in (np.zeros(4, np.int64)[::2], np.frombuffer(bytes(8), np.int64)):
        with pytest.raises(TypeError, match="read-only or has gaps"):
            nivis.fill(ids)
    for ids in (np.array([1, -1]), np.array([2**63], np.uint64)):
        with pytest.raises(nivis.InvalidIdError):
            nivis.decode_times(ids)
