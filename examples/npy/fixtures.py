"""Writes fixtures.tsv: files that NumPy saved, with what it saves after permuting them.

Usage: python examples/npy/fixtures.py > examples/npy/fixtures.tsv
"""

import io
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

RNG = np.random.default_rng(0)
Version = tuple[int, int] | None


def save_array(array: NDArray[Any], version: Version = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def create_array(dtype: DTypeLike, shape: tuple[int, ...], order: Literal["C", "F"] = "C") -> NDArray[Any]:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    data = RNG.integers(2 if dtype == "|b1" else 256, size=size, dtype=np.uint8)
    return np.ndarray(shape, dtype, data.tobytes(), order=order)


def permute_array(array: NDArray[Any], axes: tuple[int, ...]) -> NDArray[Any]:
    """Copies items as raw bytes, since NumPy's copy of a struct leaves its padding uninitialised."""
    items = array.view(f"V{array.itemsize}") if array.itemsize else array
    return items.transpose(axes).copy(order="C").view(array.dtype)


def print_fixture(name: str, axes: tuple[int, ...], source: bytes, expected: bytes) -> None:
    print(name, ",".join(map(str, axes)), source.hex(), expected.hex(), sep="\t")


def print_both_orders(name: str, dtype: DTypeLike, shape: tuple[int, ...], axes: tuple[int, ...]) -> None:
    for order in ("C", "F"):
        array = create_array(dtype, shape, order)
        print_fixture(f"{name} {order}", axes, save_array(array), save_array(permute_array(array, axes)))


def print_versions() -> None:
    """Files in a higher format version than their dtype needs. Only non-ASCII text keeps the output in version 3.0."""
    cases: list[tuple[str, Version, Version]] = [("size", (2, 0), None), ("size", (3, 0), None)]
    for field, version, output_version in [*cases, ("größe", (2, 0), None), ("größe", (3, 0), (3, 0))]:
        array = create_array([(field, "<u2")], (2, 3))
        expected = save_array(permute_array(array, (1, 0)), output_version)
        print_fixture(f"{field} in version {version}", (1, 0), save_array(array, version), expected)


def print_python2() -> None:
    """Headers with Python 2's `L` suffixes and `u` prefixes. The dtype's text is passed through, and the shape is not."""

    def rewrite(file: bytes, old: bytes, new: bytes) -> bytes:
        assert old in file
        return file.replace(old, new).replace(b" " * (len(new) - len(old)) + b"\n", b"\n", 1)

    array = create_array([(("title", "rgb"), "|u1", (3,))], (2, 3))
    files = save_array(array), save_array(permute_array(array, (1, 0)))
    source, expected = (rewrite(rewrite(file, b"(3,)", b"(3L,)"), b"'title'", b"u'title'") for file in files)
    source = rewrite(source, b"(2, 3)", b"(2L, 3L)")
    assert np.array_equal(np.load(io.BytesIO(source)).T, np.load(io.BytesIO(expected)))
    print_fixture("Python 2", (1, 0), source, expected)


def main() -> None:
    wide = ["i2", "i4", "i8", "u2", "u4", "u8", "f2", "f4", "f8", "f16", "c8", "c16", "c32"]
    for code in ["|b1", "|i1", "|u1", *(order + code for code in wide for order in "<>")]:
        print_both_orders(code, code, (2, 3, 2), (1, 2, 0))
    print_both_orders("images", "|u1", (2, 3, 5, 4), (0, -2, -1, 1))
    print_both_orders("scalar", "<f8", (), ())
    print_both_orders("vector", "<f4", (5,), (-1,))
    print_both_orders("empty", "<f4", (2, 0, 3), (2, 0, 1))
    print_both_orders("40 axes", "<u2", (2, *[1] * 38, 3), tuple(reversed(range(40))))
    dtypes: dict[str, Any] = {
        "dates": "<M8[ns]",
        "date multiples": "<M8[10ms]",
        "generic durations": ">m8",
        "text": "|S3",
        "Unicode text": "<U2",
        "opaque": "|V5",
        "records": [("id", "<u2"), ("rgb", "|u1", (3,))],
        "no fields": [],
        "Latin-1 field": [("größe", "<f4")],
        "UTF-8 field": [("長さ", "<f4")],
        "punctuated fields": [("it's", "u1"), ("\"a\", 'b')]\\", "u1"), ("\n\ud800", "u1"), ("2L", "u1"), ("O", "u1")],
        "titled fields": [(("Title", "a"), "<u2"), ((-1.5, "b"), "u1", (2,)), (((b"x", None), "c"), "u1")],
        "nested": [("a", [("b", "<u2", (2, 2)), ("c", [("d", "<M8[D]")])], (2,)), ("empty", "<f4", (0,))],
        "nested sub-arrays": [("a", ("<u2", (2,)), (3,))],
        "aligned": np.dtype([("a", "u1"), ("b", "<f8"), ("c", "<u2")], align=True),
        "offsets": {"names": ["a"], "formats": ["<u2"], "offsets": [3], "itemsize": 7},
    }
    for name, dtype in dtypes.items():
        print_both_orders(name, dtype, (2, 3), (1, 0))
    print_versions()
    print_python2()


if __name__ == "__main__":
    main()
