"""A plan outlives even the plugin that serves the copies and the calls that its kernels make."""

from replaying import run_alone


def test_a_plan_replays_after_the_cpu_plugin_is_unloaded():
    run_alone(
        """
        import numpy as np, opdock, pytest

        def function(x, picture, weight):
            sorted_rows = opdock.sort(x.T.contiguous() + x[0, 0], dim=-1)[0]
            found = opdock.searchsorted(sorted_rows[:, ::2], x.T.to(opdock.float64).to(opdock.float32))
            return found, opdock.conv2d(picture, weight, padding=1), opdock.rand(3) < 2

        inputs = opdock.randn(300, 4), opdock.randn(1, 3, 9, 9), opdock.randn(4, 3, 3, 3)
        plan = opdock.capture(function, *inputs)
        expected = [result.numpy() for result in function(*inputs)]
        for name in ("cpu", "onednn"):
            opdock.unload_plugin(name)

        for result, wanted in zip(plan(*inputs), expected, strict=True):
            np.testing.assert_allclose(result.numpy(), wanted, atol=1e-5)
        with pytest.raises(RuntimeError, match="no kernel"):
            function(*inputs)
        """
    )
