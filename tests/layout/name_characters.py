"""Writes the characters of axis names: python name_characters.py > ../../src/layout/name_characters.bin

einops accepts a name that is a Python identifier and is alphanumeric apart from its underscores. No small Rust library
has those Unicode properties as `const fn`, so the pattern parser searches this table. It was written by Python 3.15.

Each entry is a little-endian u32, `code_point << 2 | character_class`, and holds up to the next entry's code point.
"""

import itertools
import sys

INVALID, CONTINUE, START = range(3)


def classify_character(code_point: int) -> int:
    character = chr(code_point)
    if not (character.isalnum() and f"a{character}".isidentifier()):
        return INVALID
    return START if character.isidentifier() else CONTINUE


if __name__ == "__main__":
    for character_class, code_points in itertools.groupby(range(sys.maxunicode + 1), classify_character):
        sys.stdout.buffer.write((next(code_points) << 2 | character_class).to_bytes(4, "little"))
