import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("collectives_on_ranks.py")
LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "200"]
SETTINGS = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,sm",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_if_include": "lo",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
ALONE = ["reductions", "transfers", "plans"]
TOGETHER = [*ALONE, "groups", "disagreements", "through_the_cpu", "troubles"]


@pytest.mark.parametrize(("ranks", "parts"), [(1, ALONE), (3, TOGETHER)])
def test_the_ranks_get_what_they_do_on_the_cpu(ranks, parts):
    launcher = [*LAUNCHER, "-n", str(ranks)] if ranks > 1 else []
    job = subprocess.run(
        [*launcher, sys.executable, PROGRAM, *parts],
        env=os.environ | SETTINGS,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (job.returncode, job.stdout.split()) == (0, parts), job.stderr
