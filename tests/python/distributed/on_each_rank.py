"""The checks that every rank of a job runs. Each can work out all ranks' inputs, and so its own results."""

import contextlib
import os
import sys
import threading
import warnings
from pathlib import Path

import numpy as np

import opdock
import opdock.distributed as dist

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
# Empty; carried by the meeting; swapped whole; and in several steps, with a ragged end.
COUNTS = [0, 5, 9001, 2_200_003]
COMBINE = {"sum": np.add, "mean": np.add, "product": np.multiply, "min": np.minimum, "max": np.maximum}
RANK, SIZE = dist.get_rank(), dist.get_world_size()


def numbers(rank, count, dtype="float32"):
    rng = np.random.default_rng([rank, count])
    if "int" in dtype:
        return opdock.tensor(rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True))
    values = rng.standard_normal(count)
    if dtype == "bool" or "complex" in dtype:
        return opdock.tensor(values > 0 if dtype == "bool" else values.round() + 1j * values[::-1].round(), dtype=dtype)
    values[rank : rank + 1] = np.nan
    return opdock.tensor(values).to(dtype=dtype)


def widened(tensor):
    return tensor.to("cpu", "float32" if tensor.dtype in (opdock.float16, opdock.bfloat16) else tensor.dtype).numpy()


def reduced(tensors, how):
    """In the order of the ranks, with one rounding for half types."""
    total = widened(tensors[0])
    for tensor in tensors[1:]:
        total = COMBINE[how](total, widened(tensor))
    if how == "mean":
        total = (total.view(total.real.dtype) / len(tensors)).view(total.dtype)
    return opdock.tensor(total).to(dtype=tensors[0].dtype)


def same(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert np.array_equal(widened(actual), widened(expected), equal_nan=True), (RANK, actual, expected)


@contextlib.contextmanager
def refused(kind, words):
    message = "no error"
    try:
        yield
    except kind as error:
        message = str(error)
    assert words in message, message


def reductions_of(dtype):
    if "complex" in dtype:
        return ["sum", "mean", "product"]
    return ["sum", "product", "min", "max", *(["mean"] if "float" in dtype else [])]


def each_op(count, dtype, group=None, place=lambda tensor: tensor):
    """`place` moves a tensor, or gives it other strides."""
    rank, size = dist.get_rank(group), dist.get_world_size(group)
    inputs = [numbers(each, count, dtype) for each in range(size)]
    own = lambda: place(inputs[rank].clone())  # noqa: E731
    blank = lambda *shape: place(opdock.zeros(*shape, dtype=dtype))  # noqa: E731
    part = count // size
    cut = lambda tensor: tensor[: part * size].reshape(size, part)  # noqa: E731

    for how in reductions_of(dtype):
        expected = reduced(inputs, how)
        dist.all_reduce(tensor := own(), how, group)
        same(tensor, expected)
        dist.reduce_scatter_tensor(output := blank(part), place(cut(inputs[rank])), how, group)
        same(output, cut(expected)[rank])
    dist.reduce_scatter(output := blank(part), [place(row) for row in cut(inputs[rank])], how, group)
    same(output, cut(expected)[rank])

    dist.all_gather_into_tensor(output := blank(size, count), own(), group)
    dist.all_gather(outputs := [blank(count) for _ in range(size)], own(), group)
    dist.all_to_all_single(exchanged := blank(size, part), place(cut(inputs[rank])), group=group)
    for each in range(size):
        same(output[each], inputs[each])
        same(outputs[each], inputs[each])
        same(exchanged[each], cut(inputs[each])[rank])

    dist.broadcast(tensor := own(), group=group, group_src=size - 1)
    same(tensor, inputs[-1])
    if rank == 0 and size > 1:
        dist.send(own(), group=group, group_dst=size - 1, tag=7)
    elif rank == size - 1 > 0:
        dist.recv(tensor := own(), group=group, group_src=0, tag=7)
        same(tensor, inputs[0])


def check_every_dtype_and_size():
    for dtype in DTYPES:
        for count in COUNTS if dtype == "int16" else COUNTS[:3]:
            each_op(count, dtype)


def check_sizes_at_which_messages_are_cut():
    for count in (88, 89, 216, 217, 472, 473, 2048, 2049, 3960, 3961, 4096, 4097, 8001):
        each_op(count, "uint8")


def check_half_types_round_once():
    for count in COUNTS[1:3]:
        dist.all_reduce(small := opdock.full([count], 1 if RANK else 256, dtype="bfloat16"))
        same(small, opdock.full([count], 255.0 + SIZE).to(dtype="bfloat16"))
        dist.all_reduce(large := opdock.full([count], 60000, dtype="float16"), dist.ReduceOp.AVG)
        same(large, opdock.full([count], 60000, dtype="float16"))


def check_strides_and_overlap():
    for count in COUNTS[1:3]:
        each_op(count, "float32", place=lambda tensor: opdock.stack([tensor, tensor], -1)[..., 0])
        each_op(count, "int16", place=lambda tensor: tensor.flip(-1).contiguous()[..., ::-1])
        whole = opdock.full([SIZE, count], float(RANK))
        dist.all_gather_into_tensor(whole, whole[RANK])
        assert whole[:, -1].tolist() == list(range(SIZE))
        dist.all_to_all_single(whole, whole)
        assert whole[:, -1].tolist() == [RANK] * SIZE
        dist.reduce_scatter_single(whole[0], whole)
        assert whole[0, -1].item() == sum(range(SIZE))
    dist.all_reduce(array := np.ones((2, 3)).T)
    dist.all_reduce(lone := opdock.tensor(1))
    assert (array.sum(), lone.item()) == (6 * SIZE, SIZE)


def check_uneven_parts():
    block = lambda sender, receiver: opdock.full([(sender + 2 * receiver) % 3, 700], 10 * sender + receiver)  # noqa: E731
    inputs, expected = [block(RANK, each) for each in range(SIZE)], [block(each, RANK) for each in range(SIZE)]
    dist.all_to_all(outputs := [opdock.zeros_like(each) for each in expected], inputs)
    same(opdock.cat(outputs), opdock.cat(expected))
    splits = [[len(each) for each in blocks] for blocks in (expected, inputs)]
    dist.all_to_all_single(output := opdock.zeros_like(opdock.cat(expected)), opdock.cat(inputs), *splits)
    same(output, opdock.cat(expected))


def check_receiving_from_any_rank():
    if RANK > 0:
        dist.send(opdock.full([9001], RANK), 0, tag=RANK % 2)
        return
    senders = []
    for tag in sorted(rank % 2 for rank in range(1, SIZE)):
        senders.append(dist.recv(tensor := opdock.zeros(9001, dtype="int64"), tag=tag))
        assert (tensor[-1].item(), senders[-1] % 2) == (senders[-1], tag)
    assert sorted(senders) == list(range(1, SIZE))


def check_groups():
    for ranks in ([0], range(SIZE - 1, 0, -1) or [0], None):
        group = dist.new_group(ranks)
        members = sorted(ranks or range(SIZE))
        if RANK not in members:
            assert (dist.get_rank(group), dist.get_world_size(group)) == (-1, -1)
            with warnings.catch_warnings(record=True, action="always") as caught:
                dist.barrier(group)
            assert "not in the group" in str(caught[0].message)
            continue
        assert dist.get_process_group_ranks(group) == members
        assert (opdock.get_rank(group.number), opdock.get_world_size(group.number)) == (
            members.index(RANK),
            len(members),
        )
        for count in (5, 300_001):
            each_op(count, "float16", group)
        assert dist.broadcast(tensor := opdock.tensor(RANK), members[-1], group, async_op=True).wait()
        assert tensor.item() == members[-1]
        dist.destroy_process_group(group)
        with refused(ValueError, "there is no group"):
            dist.barrier(group)


def check_threads_on_their_own_groups():
    sums = []

    def add_up(group, count):
        for _ in range(20):
            dist.all_reduce(tensor := opdock.ones(count), group=group)
            sums.append(tensor[-1].item())

    threads = [threading.Thread(target=add_up, args=(dist.new_group(), count)) for count in COUNTS[1:3]]
    for thread in threads[:: 1 if RANK % 2 else -1]:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == [SIZE] * 40


def check_a_device_through_the_fallback():
    opdock.discover_plugins(Path(opdock.__file__).parents[2] / "examples/libopdock_npu.so")
    with warnings.catch_warnings(action="ignore"):
        for count in COUNTS[:3]:
            each_op(count, "float16", place=lambda tensor: tensor.to("npu"))
        dist.all_reduce(mixed := opdock.ones(3, device="npu" if RANK else "cpu"))
    assert mixed.tolist() == [SIZE] * 3


def check_plans():
    def step(x):
        total = x * 2 + RANK
        dist.all_reduce(total)
        dist.all_reduce(opdock.ones(3))  # Its result is unused and its input constant, but the others wait for it.
        dist.barrier()
        dist.all_gather(parts := [opdock.empty_like(x) for _ in range(dist.get_world_size())], x + total)
        dist.broadcast(constant := opdock.full([2], float(RANK)), SIZE - 1)
        if RANK == 0 and SIZE > 1:
            dist.send(total + 1, 1)
        elif RANK == 1:
            dist.recv(total, 0)
        dist.all_reduce(x, dist.ReduceOp.MAX)
        return opdock.stack(parts).relu() + constant.sum() + total

    for count in COUNTS[:3]:
        plan = opdock.capture(step, opdock.zeros(count))
        for replays in (True, RANK % 2 == 0):
            ours, theirs = numbers(RANK + replays, count), numbers(RANK + replays, count)
            same((plan if replays else step)(ours), step(theirs))
            same(ours, theirs)


def check_wrong_arguments():
    ones = opdock.ones(SIZE)
    for kind, words, call in [
        (TypeError, "a mean takes floats", lambda: dist.all_reduce(opdock.tensor(1), dist.ReduceOp.AVG)),
        (TypeError, "no order", lambda: dist.all_reduce(opdock.tensor(1j), dist.ReduceOp.MAX)),
        (TypeError, "'output' is float32", lambda: dist.all_gather_into_tensor(ones, opdock.tensor([1]))),
        (TypeError, "ProcessGroup", lambda: dist.barrier(0)),
        (ValueError, "broadcast view", lambda: dist.all_reduce(opdock.ones(1).broadcast_to([2]))),
        (ValueError, f"that of {SIZE} tensors", lambda: dist.all_gather_into_tensor(ones, opdock.ones(2))),
        (ValueError, "must have the shape", lambda: dist.all_gather([opdock.ones(9)] * SIZE, ones)),
        (ValueError, "do not split", lambda: dist.all_to_all_single(ones, ones, [2] * SIZE)),
        (ValueError, "there is no rank", lambda: dist.broadcast(ones, SIZE)),
        (ValueError, "exactly one of", lambda: dist.broadcast(ones)),
        (ValueError, "itself", lambda: dist.send(ones, RANK)),
        (ValueError, "'tag'", lambda: dist.recv(ones, tag=-1)),
        (ValueError, "twice", lambda: dist.new_group([0, 0])),
        (ValueError, "rising order", lambda: dist.new_group([1, 0], sort_ranks=False)),
        (ValueError, "every rank", lambda: dist.new_group([0], use_local_synchronization=True)),
        (ValueError, "'backend'", lambda: dist.new_group(backend="cpu:gloo,xpu:xccl")),
        (ValueError, "positive", lambda: dist.new_group(timeout=0)),
        (ValueError, "'world_size' is 9", lambda: dist.init_process_group(timeout=60, world_size=9)),
    ]:
        with refused(kind, words):
            call()


def check_disagreements():
    if SIZE == 1:
        return
    odd = RANK == SIZE - 1
    ones, square = opdock.ones(SIZE), opdock.ones(2, 3)
    for words, usual, unusual in [
        (f"rank {SIZE - 1} calls all_reduce (sum) on 0 float32", (dist.all_reduce, ones), (dist.all_reduce, ones[:0])),
        ("700003 float32", (dist.all_reduce, ones), (dist.all_reduce, opdock.ones(700_003))),
        ("9002 float32", (dist.all_reduce, opdock.ones(9001)), (dist.all_reduce, opdock.ones(9002))),
        ("another shape", (dist.all_reduce, square), (dist.all_reduce, square.T)),
        ("int32", (dist.all_reduce, ones), (dist.all_reduce, ones.to(dtype="int32"))),
        ("(max)", (dist.all_reduce, ones), (dist.all_reduce, ones, "max")),
        ("calls barrier", (dist.all_reduce, ones), (dist.barrier,)),
        ("from rank 1", (dist.broadcast, ones, 0), (dist.broadcast, ones, 1)),
        ("no rank 9" if odd else "wrong arguments", (dist.broadcast, ones, 0), (dist.broadcast, ones, 9)),
        ("other values", (dist.new_group, [0]), (dist.new_group, [1])),
        (
            "not what its receiver expects",
            (dist.all_to_all_single, ones, ones),
            (dist.all_to_all_single, ones, ones, [SIZE] + [0] * (SIZE - 1)),
        ),
        (
            "not what its receiver expects",
            (dist.all_to_all, [square.clone() for _ in range(SIZE)], [square] * SIZE),
            (dist.all_to_all, [square.clone() for _ in range(SIZE)], [square.T] * SIZE),
        ),
    ]:
        function, *arguments = unusual if odd else usual
        with refused(ValueError, words):
            function(*arguments)
    if RANK < 2:
        with refused(ValueError, "another shape"):
            dist.recv(square.T, 0) if RANK else dist.send(square, 1)
        opdock.check_agreement([1], peer=1 - RANK)
        with refused(ValueError, "other values"):
            opdock.check_agreement([RANK], peer=1 - RANK)
    assert (ones.sum().item(), square.sum().item()) == (SIZE, 6)
    each_op(5, "int32")


def check_a_call_that_one_rank_refuses_pairs_with_no_later_one():
    ones, rows, wide = opdock.ones(2), opdock.ones(SIZE, 2), opdock.ones(SIZE, 3)
    for kind, words, function, usual, unusual in [
        (ValueError, "must have the shape", dist.all_gather, (list(rows), ones), (list(rows), wide[0])),
        (ValueError, "must have the shape", dist.reduce_scatter, (ones, list(rows)), (ones, list(wide))),
        (ValueError, "first dimension", dist.all_to_all_single, (rows, rows), (rows, wide)),
        (TypeError, "both", dist.all_to_all, (list(rows), list(rows)), (list(rows.to(dtype="int8")), list(rows))),
        (TypeError, "'output' is", dist.all_gather_single, (rows, ones), (rows, ones.to(dtype="int8"))),
        (TypeError, "a mean takes", dist.all_reduce, (ones, "mean"), (ones.to(dtype="int8"), "mean")),
    ]:
        with refused(kind, words) if RANK == 0 else refused(ValueError, "rank 0 has wrong arguments"):
            function(*(unusual if RANK == 0 else usual))
        function(*usual)
    if RANK == 0:  # These do not run, so the others must not hear of them.
        with refused(TypeError, "a mean takes"):
            dist.all_reduce(opdock.ones(1, dtype="int8", device="meta"), "mean")
        with refused(TypeError, "a mean takes"):
            opdock.capture(lambda x: opdock.all_reduce(x, "mean"), opdock.tensor(1))
    dist.barrier()


def check_a_forked_child():
    warnings.filterwarnings("ignore", ".*multi-threaded")
    if SIZE > 1 and (child := os.fork()) == 0:
        with refused(RuntimeError, "forked child"):
            dist.barrier()
        sys.exit()
    assert SIZE == 1 or os.waitpid(child, 0)[1] == 0


if __name__ == "__main__":
    dist.init_process_group("cpu:gloo,cuda:NCCL", timeout=60)
    assert int(sys.argv[1]) == SIZE
    for check in [value for name, value in globals().items() if name.startswith("check_")]:
        check()
    dist.destroy_process_group()
    assert not dist.is_initialized()
    dist.init_process_group(timeout=60)
    each_op(5, "int32", dist.new_group())
    if RANK == 0:
        print("passed")
