"""Jobs on this machine. A launch is slow, so on_each_rank.py makes most checks in one."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
SHARED_MEMORY_ONLY = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,sm", "PRTE_MCA_if_include": "lo"}
PRELUDE = """
import os, signal, sys, time
import opdock
dist = opdock.distributed
"""


def run(ranks, *command, **variables):
    """With no `ranks`, there is no launcher."""
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "200"]
    launcher = [*launcher, "-n", str(ranks)] if ranks else []
    settings = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OMPI_MCA_mpi_yield_when_idle": "1"}
    environment = os.environ | SHARED_MEMORY_ONLY | settings | variables
    return subprocess.run([*launcher, *command], env=environment, capture_output=True, text=True, check=False)


def run_program(ranks, program, **variables):
    return run(ranks, sys.executable, "-u", "-c", PRELUDE + textwrap.dedent(program), **variables)


def output_of(job):
    assert (job.returncode, job.stderr) == (0, ""), job.stdout + job.stderr
    return job.stdout


def failure_of(job):
    assert job.returncode != 0, job.stdout + job.stderr
    assert "time limit for job" not in job.stderr
    return job.stdout + job.stderr


@pytest.mark.parametrize("ranks", [0, 2, 3, 4])
def test_collectives(ranks):
    assert output_of(run(ranks, sys.executable, HERE / "on_each_rank.py", str(ranks or 1))) == "passed\n"


def test_a_split_linear_layer_gives_the_single_process_result():
    assert output_of(run(4, sys.executable, ROOT / "sdk/examples/split_linear.py")).count("over 4: differs") == 2


def test_a_host_keeps_its_own_mpi():
    output_of(run(2, ROOT / "build/tests/bin/mpi-host"))


def test_a_lone_process_loads_the_plugin_late_and_mpi_never():
    program = """
        maps = lambda: open("/proc/self/maps").read()
        total = opdock.ones(2).sum()
        assert "libopdock_mpi" not in maps()
        dist.all_reduce(total)
        assert "libopdock_mpi" in maps() and "libmpi" not in maps()
    """
    output_of(run_program(0, program))


def test_a_process_of_another_launcher_does_not_act_alone():
    assert "WORLD_SIZE says that there are 2" in failure_of(run_program(0, "dist.barrier()", WORLD_SIZE="2"))


@pytest.mark.parametrize("death", ["os.kill(os.getpid(), signal.SIGKILL)", "1 / 0"])
def test_a_rank_that_dies_fails_the_job(death):
    program = f"""
        if dist.get_rank() == 1:
            {death}
        dist.barrier()
        print("went on")
    """
    assert "went on" not in failure_of(run_program(2, program))


def test_a_rank_that_has_ended_is_an_error_at_once():
    program = """
        if dist.get_rank() == 0:
            try:
                dist.barrier()
            except ValueError as error:
                print(error)
    """
    assert "rank 0 calls barrier, and rank 1 has ended" in output_of(run_program(2, program))


def test_a_rank_that_stalls_is_an_error_at_the_time_limit():
    program = """
        group = dist.new_group(timeout=0.2)
        if dist.get_rank() == 1:
            time.sleep(300)
        for call in (dist.recv, dist.all_reduce, dist.all_reduce):
            try:
                call(opdock.ones(1), group=group)
            except RuntimeError as error:
                print(error)
    """
    errors = failure_of(run_program(2, program))
    for words in ("no rank sent anything within 0.2 s", "rank 0 waited 0.2 s for every rank", "out of use"):
        assert words in errors


def test_a_rank_that_never_joins_fails_the_job():
    program = """
        if os.environ["OMPI_COMM_WORLD_RANK"] == "1":
            time.sleep(300)
        dist.init_process_group(timeout=0.2)
    """
    assert "not every rank came" in failure_of(run_program(2, program))


@pytest.mark.skipif("OPDOCK_TEST_HUGE" not in os.environ, reason="it needs 13 GB; set OPDOCK_TEST_HUGE")
def test_counts_past_32_bits():
    program = """
        rank, count = dist.get_rank(), 2**31 + 5
        holds = lambda tensor, value: (tensor.min().item(), tensor.max().item()) == (value, value)
        own, both = opdock.full([count], rank + 1, dtype="uint8"), opdock.zeros(2, count, dtype="uint8")
        dist.all_gather_into_tensor(both, own)
        assert holds(both[0], 1) and holds(both[1], 2)
        dist.all_reduce(own)
        assert holds(own, 3)
        dist.reduce_scatter_tensor(own, both)
        assert holds(own, 2 * rank + 2)
        dist.all_to_all_single(both[0], own, *[[count * rank, count * (1 - rank)]] * 2)
        assert holds(both[0], 4 - 2 * rank)
        dist.broadcast(own, 1)
        assert holds(own, 4)
        dist.send(both[1], 1) if rank == 0 else dist.recv(own, 0)
        assert holds(own, 4 - 2 * rank)
    """
    output_of(run_program(2, program))
