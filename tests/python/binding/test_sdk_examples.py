import subprocess
import sys
from pathlib import Path

HOST = Path(__file__).parents[3] / "sdk" / "examples" / "host.py"


def test_the_python_host(examples_folder):
    output = subprocess.check_output([sys.executable, HOST, examples_folder], text=True)
    assert "(8, 128) on cpu, with swiglu by the route 'kernel'" in output
    assert "(8, 128) on npu:0, with swiglu by the route 'fallback'" in output
    assert "They agree: True" in output


def test_swiglu_passes_the_checker(examples_folder):
    checked = subprocess.run(
        ["opdock", "check", examples_folder / "libopdock_fused.so"], capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert "passed   fused: fused::swiglu on cpu" in checked.stdout


def test_swiglu_agrees_with_pytorch(run_python, examples_folder):
    program = """
        import sys, opdock, torch
        opdock.discover_plugins(sys.argv[1])
        torch.manual_seed(0)
        for dtype in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
            for shape, dim in (((6,), 0), ((301, 202), -1), ((3, 10, 1001), 1), ((2, 40001), 0), ((0, 4), 1)):
                x = torch.randn(shape).to(dtype)
                gate, up = x.double().chunk(2, dim)
                expected = (torch.nn.functional.silu(gate) * up).to(dtype)
                torch.testing.assert_close(torch.from_dlpack(opdock.ops.fused.swiglu(x, dim)), expected)
    """
    run_python(program, examples_folder)
