"""Stored states must give the same numbers for ever, so this is the format of docs/random.md written a second time."""

import math

import numpy as np
import pytest

import opdock

STATE = (0x299F31D0A4093822, 0x0370734413198A2E)
COUNT = 3001
WORD = 2**32 - 1


def philox(counter, key):
    for _ in range(10):
        first, second = 0xD2511F53 * counter[0], 0xCD9E8D57 * counter[2]
        counter = (second >> 32 ^ counter[1] ^ key[0], second & WORD, first >> 32 ^ counter[3] ^ key[1], first & WORD)
        key = (key[0] + 0x9E3779B9 & WORD, key[1] + 0xBB67AE85 & WORD)
    return counter


@pytest.fixture(scope="module")
def words():
    seed, offset = STATE
    blocks = [philox((block, 0, offset & WORD, offset >> 32), (seed & WORD, seed >> 32)) for block in range(COUNT)]
    return np.array(blocks, np.uint32).ravel()


@pytest.fixture(scope="module")
def wide(words):
    return words.view(np.uint64).tolist()


def unit(words, dtype):
    draws, digits = (words, 24) if dtype == "float32" else (words.view(np.uint64), 53)
    return (draws[:COUNT] % 2**digits / 2**digits).astype(dtype)


def test_this_philox_is_the_published_one():
    answer = philox((0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344), (0xA4093822, 0x299F31D0))
    assert answer == (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1)


@pytest.mark.parametrize("dtype", ["int32", "int64"])
def test_bits(words, dtype):
    assert opdock.random_bits(COUNT, generator=STATE, dtype=dtype).tolist() == words.view(dtype)[:COUNT].tolist()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_uniform(words, dtype):
    assert opdock.rand(COUNT, generator=STATE, dtype=dtype).tolist() == unit(words, dtype).tolist()
    filled = opdock.empty(COUNT, dtype=dtype).uniform_(-0.7, 2.1, generator=STATE)
    assert filled.tolist() == (unit(words, dtype) * (2.1 + 0.7) + -0.7).tolist()


@pytest.mark.parametrize(("dtype", "below_one"), [("float16", 1 - 2**-11), ("bfloat16", 1 - 2**-8)])
def test_a_half_type_is_float32_rounded(dtype, below_one):
    single = opdock.rand(COUNT, generator=STATE).clamp(max=below_one)
    assert opdock.rand(COUNT, generator=STATE, dtype=dtype).tolist() == single.to(dtype).tolist()
    assert opdock.randn(9, generator=STATE, dtype=dtype).tolist() == opdock.randn(9, generator=STATE).to(dtype).tolist()


@pytest.mark.parametrize(("dtype", "bits"), [("float32", 32), ("float64", 64)])
def test_normal(words, dtype, bits):
    draws = words.view(f"uint{bits}")[: COUNT - 1]
    above_zero = ((draws[::2] % 2 ** (bits - 1)).astype(dtype) + 0.5) / 2 ** (bits - 1)
    radius = np.sqrt(-2 * np.log(above_zero.astype(np.longdouble)))
    angle = 8 * np.arctan(np.longdouble(1)) * (unit(words, dtype)[1::2] - 0.5).astype(np.longdouble)
    expected = np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1).ravel()
    drawn = opdock.randn(COUNT, generator=STATE, dtype=dtype).numpy()
    np.testing.assert_allclose(drawn[:-1], expected, rtol=4 * np.finfo(dtype).eps, atol=1e-17)


@pytest.mark.parametrize(("low", "high"), [(-5, 7), (0, 2**32), (0, 2**32 + 1), (-(2**63), 2**63 - 1)])
def test_integers(wide, low, high):
    draws, bits = wide, 64
    if high - low > 2**32:
        draws, bits = [lower + (upper << 64) for lower, upper in zip(wide[::2], wide[1::2], strict=True)], 128
    expected = [low + (draw * (high - low) >> bits) for draw in draws[:COUNT]]
    assert opdock.randint(low, high, [COUNT], generator=STATE).tolist() == expected


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_masks(words, dtype):
    given = np.linspace(0, 1, COUNT, dtype=dtype)
    assert opdock.bernoulli(given, generator=STATE).tolist() == (unit(words, dtype) < given).tolist()
    kept = unit(words, "float32") >= np.float32(0.3)
    assert opdock.dropout(given, 0.3, generator=STATE).tolist() == (given * (1 / (1 - 0.3)) * kept).tolist()


def test_permutation(wide):
    order = list(range(COUNT))
    for number in range(COUNT):
        place = wide[number] * (number + 1) >> 64
        order[number], order[place] = order[place], number
    assert opdock.randperm(COUNT, generator=STATE).tolist() == order


WEIGHTS = np.random.default_rng(0).random((3, 50)) ** 4


@pytest.mark.parametrize(("samples", "replacement"), [(1, False), (900, True)])
def test_classes_by_totals(wide, samples, replacement):
    totals = (WEIGHTS / WEIGHTS.max(1, keepdims=True) * 2.0 ** (63 - (50).bit_length())).astype(np.int64).cumsum(1)
    expected = [
        [int((row <= draw * int(row[-1]) >> 64).sum()) for draw in wide[number * samples :][:samples]]
        for number, row in enumerate(totals)
    ]
    assert opdock.multinomial(WEIGHTS, samples, replacement, generator=STATE).tolist() == expected


def test_classes_by_race(wide):
    waits = np.array([-math.log((draw % 2**53 | 1) / 2**53) for draw in wide[: WEIGHTS.size]]).reshape(WEIGHTS.shape)
    assert opdock.multinomial(WEIGHTS, 20, generator=STATE).tolist() == (waits / WEIGHTS).argsort()[:, :20].tolist()


def test_the_index_is_row_major_at_any_stride_and_thread_count():
    expected = opdock.randn(301, 203, generator=STATE).tolist()
    threads = opdock.get_num_threads()
    try:
        for count in (1, 3):
            opdock.set_num_threads(count)
            for target in (np.empty((203, 301), np.float32).T, np.empty((301, 406), np.float32)[::-1, ::2]):
                assert opdock.normal_(target, generator=STATE).tolist() == expected
    finally:
        opdock.set_num_threads(threads)
