"""What `opdock check` does not reach: the runtime's errors, huge tensors, and living beside PyTorch on one card.

As a program it takes a device, and prints a line for each trial.
"""

import os
import sys
import warnings

import torch
from torch.utils.dlpack import from_dlpack

import opdock
from gpucheck.trying import expect, expect_error, name_of, run_trial

COUNT = 2**20


def survives_errors(device: str) -> None:
    ones = opdock.ones(3, dtype=opdock.int32, device=device)
    expect_error(MemoryError, lambda: opdock.empty(2**57, dtype=opdock.uint8, device=device))
    expect((ones + ones).tolist(), [2, 2, 2])
    expect_error(ValueError, lambda: opdock.fmod(ones, ones - 1).tolist())
    expect((ones + ones).tolist(), [2, 2, 2])


def orders_streams_and_times_events(device: str) -> None:
    host = opdock.empty_pinned([COUNT], opdock.float32, device).fill_(1)
    x, side = opdock.empty(COUNT, device=device), opdock.Stream(device)
    with side:
        start = opdock.Event(side, timed=True)
        opdock.copy_async(x, host)
        y = x + x
        end = opdock.Event(side, timed=True)
    opdock.copy_async(host, y + x)
    opdock.Event(device).synchronize()
    expect((host.sum().item(), start.seconds_until(end) > 0), (3 * COUNT, True))


def copies_between_all_cards(device: str) -> None:
    x = opdock.arange(5, device=device)
    for other in opdock.devices():
        if other.type == x.device.type:
            expect((x.to(other) + 1).to(device).tolist(), [1, 2, 3, 4, 5])


def refuses_a_forked_child(device: str) -> None:
    x = opdock.ones(2, device=device)
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        try:
            expect_error(RuntimeError, x.tolist)
            os._exit(0)
        finally:
            os._exit(1)
    expect((os.waitpid(child, 0)[1], x.tolist()), (0, [1, 1]))


def reaches_past_two_billion_elements(device: str) -> None:
    x = opdock.ones(2**31 + 2**20 + 3, dtype=opdock.uint8, device=device)
    x[-1] = 100
    y = x + x
    expect((y[-2:].tolist(), y.sum().item(), y.argmax().item()), ([2, 200], 2 * x.numel() + 198, x.numel() - 1))
    expect((x[::-1] + x)[::2].to(opdock.int16)[-2:].tolist(), [2, 101])


def keep_busy() -> None:
    """Holds up PyTorch's current stream, so that a missing wait for it shows."""
    matrix = torch.zeros(4096, 4096, device="cuda")
    for _ in range(10):
        matrix = matrix @ matrix


def takes_pytorchs_tensors_in_order(device: str) -> None:
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        with torch.cuda.stream(stream), opdock.Stream(device):
            theirs = torch.zeros(COUNT, device="cuda")
            keep_busy()
            shared = opdock.from_dlpack(theirs.add_(2))
            expect((shared.data_ptr(), shared.sum().item()), (theirs.data_ptr(), 2 * COUNT))


def gives_pytorch_tensors_in_order(device: str) -> None:
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):  # type: ignore[no-untyped-call]
        with torch.cuda.stream(stream), opdock.Stream(device):
            ours = opdock.zeros(2**27, dtype=opdock.int32, device=device)
            for _ in range(50):
                ours += 1
            shared = from_dlpack(ours)
            expect((shared.data_ptr(), shared.sum().item()), (ours.data_ptr(), 50 * ours.numel()))


def runs_on_pytorchs_stream(device: str) -> None:
    ours = opdock.zeros(COUNT, device=device)
    theirs, stream = from_dlpack(ours), torch.cuda.Stream()  # type: ignore[no-untyped-call]
    torch.cuda.synchronize()
    with torch.cuda.stream(stream), opdock.Stream(device, torch.cuda.current_stream()):
        keep_busy()
        theirs.add_(1)
        expect(ours.mul_(3).sum().item(), 3 * COUNT)


ANYWHERE = (survives_errors, orders_streams_and_times_events, copies_between_all_cards, refuses_a_forked_child)
ON_A_REAL_CARD = (
    reaches_past_two_billion_elements,
    takes_pytorchs_tensors_in_order,
    gives_pytorch_tensors_in_order,
    runs_on_pytorchs_stream,
)


def main(device: str) -> int:
    failed = False
    for trial in ANYWHERE + ON_A_REAL_CARD:
        if trial in ON_A_REAL_CARD and opdock.device(device).type not in ("cuda", "hip"):
            print(f"skipped  {name_of(trial)}", flush=True)
        else:
            failed |= not run_trial(trial, device)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
