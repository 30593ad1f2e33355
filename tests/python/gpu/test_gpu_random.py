"""What `opdock check` leaves out for the random ops: whole composites, and bad data."""

import math

import pytest

import opdock

DRAWS = {
    "rand": lambda device: opdock.rand(7, 41, dtype="bfloat16", device=device),
    "randint": lambda device: opdock.randint(-(2**40), 2**40, [99], dtype="float64", device=device),
    "dropout1d": lambda device: opdock.arange(600.0, device=device).reshape(10, 20, 3).dropout1d(0.3),
    "uniform_": lambda device: opdock.empty(9, 8, device=device).T.uniform_(diag_num=3, diag_step=9),
    "kaiming_uniform_": lambda device: opdock.empty(9, 8, 3, dtype="float16", device=device).kaiming_uniform_(),
    "dirac_": lambda device: opdock.empty(6, 2, 3, 4, device=device).dirac_(2),
    "bilinear_kernel_": lambda device: opdock.empty(2, 3, 5, 5, device=device).bilinear_kernel_(),
    "multinomial": lambda device: (opdock.rand(3, 5000, device=device) ** 2).multinomial(2500),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_one_seed_gives_the_cpus_values(gpu, draw):
    def outcome(device):
        opdock.manual_seed(9)
        return draw(device).tolist(), opdock.get_rng_state()

    assert outcome(gpu) == outcome("cpu")


@pytest.mark.parametrize(("samples", "replacement"), [(1, False), (2, False), (3, True)])
@pytest.mark.parametrize(
    ("row", "words"),
    [([1, -1, 1], "finite"), ([1, math.nan, 1], "finite"), ([math.inf] * 3, "finite"), ([0] * 3, "few")],
)
def test_bad_weights_are_an_error(device, samples, replacement, row, words):
    weights = opdock.tensor([[1.0, 2.0, 3.0], row], device=device)
    with pytest.raises(ValueError, match=f"multinomial: .*{words}"):
        opdock.multinomial(weights, samples, replacement).tolist()


def test_a_class_of_weight_zero_is_never_drawn(device):
    with pytest.raises(ValueError, match="too few positive weights"):
        opdock.multinomial(opdock.tensor([0.0, 1.0, 0.0], device=device), 2).tolist()


@pytest.mark.parametrize("bad", [-0.1, 1.1, math.nan])
def test_a_bad_probability_is_an_error(device, bad):
    with pytest.raises(ValueError, match="bernoulli: 'input' must hold probabilities"):
        opdock.tensor([0.5] * 70 + [bad], device=device).bernoulli().tolist()
