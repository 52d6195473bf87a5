"""Writes einops' results for random patterns: python einops_patterns.py [count] > einops_patterns.tsv

A row holds a pattern for an array of shape (2, 3, 4), then either `error` or the result's shape and values.
"""

import random
import sys
import warnings

import einops
import numpy as np

VALID_NAMES = ["a", "b", "c", "h2", "a_b", "a__b", "for", "größe", "α", "β", "Ж", "高さ", "é", "x٣", "𝑥", "ª"]
OTHER_TOKENS = ["_", "_a", "a_", "_α", "α_", "2a", "2", "0", "٣x", "x²", "½", "a.b", ".", "..", "....", "a·b", "a×b"]
OTHER_TOKENS += ["e\u0301", "a\u200b", "a\u00a0b", "😀", "a'", "a-b", "→", ",", "*", "1", "()", "(", ")", "...", "->"]
rng = random.Random(1)


def generate_side(tokens: list[str]) -> str:
    tokens = tokens.copy()
    if rng.random() < 0.3:
        tokens.insert(rng.randint(0, len(tokens)), rng.choice(["1", "()", "...", rng.choice(OTHER_TOKENS)]))
    return "".join(token + ("" if rng.random() < 0.04 else " ") for token in tokens).strip()


def generate_pattern() -> str:
    left = rng.sample(VALID_NAMES, 3)
    if rng.random() < 0.4:
        left[rng.randrange(3)] = rng.choice(OTHER_TOKENS)
    if rng.random() < 0.3:
        start = rng.randint(0, 3)
        left[start : rng.randint(start, 3)] = ["..."]
    right = rng.sample(left, len(left))
    if rng.random() < 0.1:
        right.pop()
    if rng.random() < 0.3:
        right[:2] = ["(", *right[:2], ")"]
    return f"{generate_side(left)} -> {generate_side(right)}"


def evaluate_pattern(pattern: str) -> str:
    try:
        result = einops.rearrange(np.arange(24).reshape(2, 3, 4), pattern)
    except (einops.EinopsError, ValueError):
        return "error"
    return f"{list(result.shape)}\t{result.flatten().tolist()}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # einops warns about names that are Python keywords.
    for _ in range(int(sys.argv[1]) if sys.argv[1:] else 300):
        pattern = generate_pattern()
        print(pattern, evaluate_pattern(pattern), sep="\t")
