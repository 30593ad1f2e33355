"""What the generated cases of the shape ops do not reach."""

import numpy as np
import pytest

import opdock


def on(device, array):
    return opdock.from_dlpack(array).to(device)


def fetched(tensor):
    return tensor.to("cpu").numpy()


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("rows", [1, 40, 700])
def test_joins_more_pieces_than_one_group_holds(device, dtype, rows):
    random = np.random.default_rng(rows)
    pieces = [random.integers(0, 99, (rows, 2, width)).astype(dtype) for width in random.integers(0, 5, 150)]
    tensors = [on(device, piece) for piece in pieces]
    # This one makes no matrix, and leaves a gap in its group.
    pieces[70] = np.arange(rows * 6).astype(dtype).reshape(2, rows, 3).transpose(1, 0, 2)
    tensors[70] = on(device, pieces[70].transpose(1, 0, 2)).permute(1, 0, 2)
    np.testing.assert_array_equal(fetched(opdock.cat(tensors, -1)), np.concatenate(pieces, -1))

    columns = list(random.integers(0, 99, (150, rows)).astype(dtype))
    np.testing.assert_array_equal(
        fetched(opdock.stack([on(device, each) for each in columns], 1)), np.stack(columns, 1)
    )


@pytest.mark.parametrize("dim", range(4))
def test_cat_keeps_channels_last(device, dim):
    image = np.arange(2 * 4 * 5 * 3, dtype=np.float32).reshape(2, 4, 5, 3)
    tensor = on(device, image).permute(0, 3, 1, 2)
    joined = opdock.cat([tensor, tensor], dim)
    assert joined.permute(0, 2, 3, 1).is_contiguous()
    np.testing.assert_array_equal(fetched(joined), np.concatenate([image.transpose(0, 3, 1, 2)] * 2, dim))


def test_batch_to_space_takes_pairs_of_crops(device):
    batch = opdock.arange(1, 17, device=device).reshape(4, 1, 2, 2)
    rows = [[1, 5, 2, 6], [9, 13, 10, 14], [3, 7, 4, 8], [11, 15, 12, 16]]
    assert opdock.batch_to_space_nd(batch, [2, 2], [[0, 0], [0, 0]]).tolist() == [[rows]]
    assert opdock.batch_to_space_nd(batch, 2, crops=((1, 0), (0, 1))).tolist() == [[[row[:3] for row in rows[1:]]]]
    with pytest.raises(TypeError, match="nested lists"):
        opdock.tile(batch, [[1, 1], [1, 1]])


def test_extreme_shifts_and_diagonals_do_not_overflow(device):
    matrix = opdock.arange(6, device=device).reshape(2, 3)
    assert opdock.roll(matrix, [2**63 - 1, -(2**63)], [1, 1]).tolist() == [[1, 2, 0], [4, 5, 3]]
    assert opdock.tril(matrix, 2**63 - 1).tolist() == opdock.triu(matrix, -(2**63)).tolist() == matrix.tolist()
    assert opdock.triu(matrix, 2**63 - 1).tolist() == opdock.tril(matrix, -(2**63)).tolist() == [[0] * 3] * 2


@pytest.mark.parametrize(
    "call",
    [
        lambda vector: opdock.tile(vector, [2**62]),
        lambda vector: opdock.repeat_interleave(vector, 2**62),
        lambda vector: opdock.repeat_interleave(vector, opdock.tensor([2**62] * 4)),
        lambda vector: opdock.diag_embed(vector, -(2**63)),
        lambda vector: opdock.cat([vector[:1].broadcast_to([2**62])] * 4),
    ],
)
def test_a_result_too_large_to_count_is_refused(call):
    with pytest.raises(ValueError, match=r"2\^63|too large"):
        call(opdock.ones(4, dtype=opdock.uint8))


def test_repeats_on_meta_need_their_total():
    vector, counts = opdock.empty(3, device="meta"), opdock.empty(3, dtype=opdock.int64, device="meta")
    assert opdock.repeat_interleave(vector, counts, output_size=7).shape == (7,)
    with pytest.raises(ValueError, match="output_size"):
        opdock.repeat_interleave(vector, counts)
