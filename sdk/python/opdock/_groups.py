"""The process groups of `opdock.distributed`. The ops know a group by its number, and its ranks by their places."""

from __future__ import annotations

import opdock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from datetime import timedelta
    from typing import Final

_BACKENDS = ("mpi", "nccl", "gloo")
_initialized = False


class ProcessGroup:
    """Some of the job's processes, from `new_group`. Its `number` is what the ops in `opdock` take as `group`."""

    def __init__(self, number: int | None, ranks: Sequence[int] = ()) -> None:
        self.number = number
        self._ranks = ranks
        self._rank = -1

    def rank(self) -> int:
        """This process's rank in the group, or -1 outside it. It is remembered, so a captured function may ask."""
        if self._rank < 0 and self.number is not None:
            self._rank, size, _ = opdock.group_info(self.number).tolist()
            self._ranks = self._ranks or range(size)
        return self._rank

    def size(self) -> int:
        return len(self._ranks) if self.rank() >= 0 else -1

    def __repr__(self) -> str:
        return f"ProcessGroup({self.number}, {self._ranks})"


class GroupMember:
    WORLD: Final = ProcessGroup(0)
    NON_GROUP_MEMBER: Final = ProcessGroup(None)


group = GroupMember


def _seconds(timeout: timedelta | float | None) -> float | None:
    return timeout.total_seconds() if timeout is not None and hasattr(timeout, "total_seconds") else timeout


def _check_backend(backend: str | None) -> None:
    """As in torch, it may name one for each device: "cpu:gloo,cuda:nccl"."""
    if backend is not None and any(each.split(":")[-1] not in _BACKENDS for each in str(backend).lower().split(",")):
        raise ValueError(f"'backend' is one of {_BACKENDS}, got {backend!r}")


def _checked(group: ProcessGroup | None) -> ProcessGroup:
    if group is not None and not isinstance(group, ProcessGroup):
        raise TypeError(f"'group' must be a ProcessGroup or None, got {type(group).__name__}")
    return group or GroupMember.WORLD


def number_of(group: ProcessGroup | None) -> int | None:
    """None, with a warning, outside the group: a collective op then does nothing."""
    if group is None:
        return 0
    if _checked(group).number is None:
        import warnings

        warnings.warn("this process is not in the group, so the call does nothing", stacklevel=3)
    return group.number


def rank_in(group: ProcessGroup | None, name: str, in_world: int | None, in_group: int | None) -> int:
    if in_world is None and in_group is not None:
        return in_group
    if in_world is None or in_group is not None:
        raise ValueError(f"give exactly one of '{name}' and 'group_{name}'")
    return in_world if group is None else get_group_rank(group, in_world)


def is_available() -> bool:
    return True


def is_initialized() -> bool:
    """Whether `init_process_group` has been called, and `destroy_process_group` not since."""
    return _initialized


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | float | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: None = None,
    group_name: str = "",
    pg_options: object = None,
    device_id: object = None,
) -> None:
    """Joins the job, and sets how long a call waits for the other ranks: 300 seconds by default.

    A tensor's device chooses the library, whatever `backend`, `pg_options` and `device_id` say. The launcher sets the
    world's size and the rank, so those arguments are only checked.
    """
    global _initialized
    _check_backend(backend)
    if store is not None or init_method not in (None, "env://"):
        raise ValueError(f"processes find each other through mpirun, not through {store or init_method!r}")
    opdock.init_process_group(_seconds(timeout))
    for name, given, actual in (("world_size", world_size, get_world_size()), ("rank", rank, get_rank())):
        if given not in (-1, actual):
            raise ValueError(f"'{name}' is {given}, but {actual} in this job; mpirun starts the processes")
    _initialized = True


def destroy_process_group(group: ProcessGroup | None = None) -> None:
    """Ends a group, or by default all that `new_group` has made. MPI runs on until the process exits."""
    global _initialized
    if (number := _checked(group).number) is not None:
        opdock.destroy_process_group(number)
    _initialized = _initialized and number != 0


def new_group(
    ranks: Iterable[int] | None = None,
    timeout: timedelta | float | None = None,
    backend: str | None = None,
    pg_options: object = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: object = None,
    sort_ranks: bool = True,
) -> ProcessGroup:
    """Every rank of the world calls it. Those not in `ranks` get `GroupMember.NON_GROUP_MEMBER`."""
    _check_backend(backend)
    given = list(range(get_world_size()) if ranks is None else ranks)
    members = sorted(given)
    if use_local_synchronization:
        raise ValueError("'use_local_synchronization' is not supported: every rank of the world makes a group")
    if not sort_ranks and given != members:
        raise ValueError(f"a group's ranks are in rising order, so sort_ranks=False cannot keep {given}")
    number = int(opdock.new_group(members, _seconds(timeout)))
    made = ProcessGroup(number, members)
    if made.rank() >= 0:
        return made
    opdock.destroy_process_group(number)
    return GroupMember.NON_GROUP_MEMBER


def get_rank(group: ProcessGroup | None = None) -> int:
    """This process's rank in the group, or -1 outside it."""
    return _checked(group).rank()


def get_world_size(group: ProcessGroup | None = None) -> int:
    """The number of ranks in the group, or -1 outside it."""
    return _checked(group).size()


def _ranks_of(group: ProcessGroup | None) -> Sequence[int]:
    if get_rank(group) < 0:
        raise ValueError("this process is not in the group")
    return _checked(group)._ranks


def get_process_group_ranks(group: ProcessGroup | None = None) -> list[int]:
    """The members' ranks in the world."""
    return list(_ranks_of(group))


def get_group_rank(group: ProcessGroup, global_rank: int) -> int:
    if global_rank not in (ranks := _ranks_of(group)):
        raise ValueError(f"rank {global_rank} is not in the group {list(ranks)}")
    return ranks.index(global_rank)


def get_global_rank(group: ProcessGroup, group_rank: int) -> int:
    if not 0 <= group_rank < len(ranks := _ranks_of(group)):
        raise ValueError(f"there is no rank {group_rank} in a group of {len(ranks)}")
    return ranks[group_rank]
