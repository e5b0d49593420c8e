import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numsearch.sandbox import plain

atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
values = st.recursive(
    atoms | st.complex_numbers(allow_nan=False),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(atoms, inner),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(values)
def test_plain_data_comes_back_the_same(value):
    assert repr(plain.decode(plain.encode(value))) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.float32(2),
        np.arange(6).reshape(2, 3).T,
        np.zeros((0, 2)),
        np.array(1j),
        np.array(["a", "bc"]),
        np.arange(9)[::2],
    ],
)
def test_arrays_keep_their_type_shape_and_order(array):
    back = plain.decode(plain.encode(array))
    np.testing.assert_array_equal(back, array, strict=True)
    assert type(back) is type(array) and np.isfortran(back) == np.isfortran(array)


@pytest.mark.parametrize("value", [object(), np.array([None]), print])
def test_other_objects_are_refused(value):
    with pytest.raises(TypeError):
        plain.encode(value)


def test_deep_nesting_is_refused():
    value = ()
    for _ in range(40):
        value = (value,)
    with pytest.raises(ValueError, match="nested"):
        plain.decode(plain.encode(value))


def test_damaged_bytes_decode_or_raise_value_error():
    rng, whole = np.random.default_rng(0), plain.encode([np.arange(4.0), (1, {2}), {"a": 1j}, 2**80])
    refused = 0
    for _ in range(3000):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] = rng.integers(256)
        try:
            plain.decode(damaged)
        except ValueError:
            refused += 1
    assert refused > 500
