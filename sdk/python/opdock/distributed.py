"""Collective ops across the processes that `mpirun` starts, with the arguments of `torch.distributed`.

Without a launcher the world has one rank. `src` and `dst` are ranks in the world, and `group_src` and `group_dst` ranks
in the group. See docs/distributed.md.
"""

from __future__ import annotations

import opdock
from opdock._groups import (
    GroupMember,
    ProcessGroup,
    destroy_process_group,
    get_global_rank,
    get_group_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    group,
    init_process_group,
    is_available,
    is_initialized,
    new_group,
    number_of,
    rank_in,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import timedelta
    from typing import Final, Literal

    from opdock._core import Array

    type Group = ProcessGroup | None
    type Reduction = Literal["sum", "product", "min", "max", "mean"]

__all__ = [
    "GroupMember",
    "ProcessGroup",
    "ReduceOp",
    "Work",
    "all_gather",
    "all_gather_into_tensor",
    "all_gather_single",
    "all_reduce",
    "all_to_all",
    "all_to_all_single",
    "barrier",
    "broadcast",
    "destroy_process_group",
    "get_global_rank",
    "get_group_rank",
    "get_process_group_ranks",
    "get_rank",
    "get_world_size",
    "group",
    "init_process_group",
    "is_available",
    "is_initialized",
    "new_group",
    "recv",
    "reduce_scatter",
    "reduce_scatter_single",
    "reduce_scatter_tensor",
    "send",
]


class ReduceOp:
    """How a reduction combines the ranks' elements."""

    SUM: Final = "sum"
    PRODUCT: Final = "product"
    MIN: Final = "min"
    MAX: Final = "max"
    AVG: Final = "mean"


class Work:
    """What `async_op=True` gives. The call is over by then, or queued on its device's stream like any other op."""

    def is_completed(self) -> bool:
        return True

    def wait(self, timeout: timedelta | float | None = None) -> bool:
        return True


def all_reduce(tensor: Array, op: Reduction = "sum", group: Group = None, async_op: bool = False) -> Work | None:
    """Replaces each element with its reduction over the ranks."""
    if (number := number_of(group)) is not None:
        opdock.all_reduce(tensor, op, number)
    return Work() if async_op else None


def all_gather(tensor_list: Sequence[Array], tensor: Array, group: Group = None, async_op: bool = False) -> Work | None:
    """Writes each rank's `tensor` to its place in `tensor_list`."""
    if (number := number_of(group)) is not None:
        opdock.all_gather(tensor_list, tensor, number)
    return Work() if async_op else None


def all_gather_into_tensor(
    output_tensor: Array, input_tensor: Array, group: Group = None, async_op: bool = False
) -> Work | None:
    """Writes every rank's `input_tensor` to `output_tensor`, stacked or joined along the first dimension."""
    if (number := number_of(group)) is not None:
        opdock.all_gather(output_tensor, input_tensor, number)
    return Work() if async_op else None


def reduce_scatter(
    output: Array, input_list: Sequence[Array], op: Reduction = "sum", group: Group = None, async_op: bool = False
) -> Work | None:
    """Reduces `input_list` over the ranks, and writes the tensor at this rank's place to `output`."""
    if (number := number_of(group)) is not None:
        opdock.reduce_scatter(output, input_list, op, number)
    return Work() if async_op else None


def reduce_scatter_tensor(
    output: Array, input: Array, op: Reduction = "sum", group: Group = None, async_op: bool = False
) -> Work | None:
    """Reduces `input` over the ranks, and writes this rank's part of its first dimension to `output`."""
    if (number := number_of(group)) is not None:
        opdock.reduce_scatter(output, input, op, number)
    return Work() if async_op else None


# Their newer names in torch.
all_gather_single = all_gather_into_tensor
reduce_scatter_single = reduce_scatter_tensor


def broadcast(
    tensor: Array, src: int | None = None, group: Group = None, async_op: bool = False, group_src: int | None = None
) -> Work | None:
    """Copies one rank's tensor to that of every other."""
    if (number := number_of(group)) is not None:
        opdock.broadcast(tensor, rank_in(group, "src", src, group_src), number)
    return Work() if async_op else None


def all_to_all(
    output_tensor_list: Sequence[Array], input_tensor_list: Sequence[Array], group: Group = None, async_op: bool = False
) -> Work | None:
    """Sends each input to the rank at its place, and receives each output likewise."""
    if (number := number_of(group)) is not None:
        opdock.all_to_all(output_tensor_list, input_tensor_list, number)
    return Work() if async_op else None


def all_to_all_single(
    output: Array,
    input: Array,
    output_split_sizes: Sequence[int] | None = None,
    input_split_sizes: Sequence[int] | None = None,
    group: Group = None,
    async_op: bool = False,
) -> Work | None:
    """Cuts the rows of `input` into a part for each rank, and joins in `output` the parts meant for this one."""
    if (number := number_of(group)) is not None:
        opdock.all_to_all(output, input, output_split_sizes, input_split_sizes, number)
    return Work() if async_op else None


def send(
    tensor: Array, dst: int | None = None, group: Group = None, tag: int = 0, group_dst: int | None = None
) -> None:
    """Waits for that rank to call `recv` with the same tag, and sends it the tensor."""
    if (number := number_of(group)) is not None:
        opdock.send(tensor, rank_in(group, "dst", dst, group_dst), number, tag)


def recv(tensor: Array, src: int | None = None, group: Group = None, tag: int = 0, group_src: int | None = None) -> int:
    """Receives from that rank, or else from any. Returns the sender's rank in the world, or -1 outside the group."""
    if (number := number_of(group)) is None:
        return -1
    if src is None and group_src is None:
        group_src = int(opdock.next_sender(number, tag))
    sender = rank_in(group, "src", src, group_src)
    opdock.recv(tensor, sender, number, tag)
    return sender if group is None else get_global_rank(group, sender)


def barrier(group: Group = None, async_op: bool = False, device_ids: Sequence[int] | None = None) -> Work | None:
    """Waits until every rank has called it. It waits for no device."""
    if (number := number_of(group)) is not None:
        opdock.barrier(number)
    return Work() if async_op else None
