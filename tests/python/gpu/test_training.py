"""What the samples of activations, losses and updates leave out, on the CPU and on the simulated GPUs."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import opdock


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def put(tensor, device):
    return opdock.from_dlpack(tensor.clone()).to(device)


def get(tensor):
    return torch.from_dlpack(tensor.to("cpu"))


@pytest.mark.parametrize("beta", [1.0, 0.001, 0.3, 7.7, -1.5])
def test_softplus_is_within_four_ulp_at_any_beta(device, beta):
    beta = float(np.float32(beta))
    x = (torch.linspace(-115, 19, 20001) / beta).float()
    exact = functional.softplus(x.double(), beta).numpy()
    errors = np.abs(get(opdock.softplus(put(x, device), beta)).numpy() - exact)
    assert (errors / np.spacing(np.abs(exact).astype(np.float32))).max() <= 4


@pytest.mark.parametrize(("shape", "dim"), [((2, 40001), 1), ((4500, 5), 0), ((9, 2100), 1), ((40, 256), 0)])
@pytest.mark.parametrize("name", ["softmin", "log_softmax"])
def test_long_slices_with_large_and_special_elements(device, name, shape, dim):
    x = torch.randn(shape) * 5 + 1000
    x.movedim(dim, 0)[7, 0] = torch.nan
    x.movedim(dim, 0)[9, 1] = torch.inf if name == "softmin" else -torch.inf
    expected = getattr(functional, name)(x.double(), dim).float()
    actual = get(getattr(opdock, name)(put(x, device), dim))
    torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-6 * (name == "log_softmax"), equal_nan=True)


@pytest.mark.parametrize("transposed", [False, True])
def test_cross_entropy_over_a_whole_vocabulary(device, transposed):
    logits, classes = torch.randn(9, 20011) * 3 + 50, torch.randint(20011, [9], dtype=torch.int32)
    classes[4] = -100
    given = put(logits.T.contiguous(), device).T if transposed else put(logits, device)
    actual = opdock.cross_entropy(given, put(classes, device), label_smoothing=0.1)
    expected = functional.cross_entropy(logits.double(), classes.long(), label_smoothing=0.1)
    assert actual.item() == pytest.approx(expected.item(), rel=1e-6)


def test_a_bad_class_or_probability_leaves_the_result_unwritten(device):
    out = opdock.full([], 7.0, device=device)
    classes = opdock.arange(3000, device=device)
    with pytest.raises(IndexError, match=r"cross_entropy: 'target' must be in \[0, 8\], got 9"):
        opdock.cross_entropy(opdock.zeros([10, 9], device=device), classes[:10], out=out).item()
    with pytest.raises(IndexError, match="nll_loss"):
        opdock.nll_loss(opdock.zeros([3000, 2], device=device), classes // 1499, out=out).item()
    with pytest.raises(ValueError, match=r"binary_cross_entropy: .* must be in \[0, 1\]"):
        opdock.binary_cross_entropy(classes / 2998, classes / 3000, out=out).item()
    assert out.item() == 7


def test_losses_have_the_same_bits_at_any_thread_count():
    x, y, classes = torch.randn(700, 500), torch.rand(500, 700).T, torch.randint(500, [700])
    threads = opdock.get_num_threads()
    results = set()
    try:
        for count in (1, 2, 3):
            opdock.set_num_threads(count)
            losses = opdock.mse_loss(x.double(), y.double()), opdock.cross_entropy(x.double(), classes)
            results.add(tuple(each.item() for each in losses))
    finally:
        opdock.set_num_threads(threads)
    assert len(results) == 1


@pytest.mark.parametrize("amsgrad", [False, True])
def test_adamw_follows_the_optimiser_over_many_parameters_and_steps(device, amsgrad):
    options = {"lr": 0.01, "weight_decay": 0.1, "amsgrad": amsgrad}
    theirs = [torch.randn(size) for size in [*range(40), 9001, 0, 0, *range(100, 0, -1)]]
    optimiser = torch.optim.AdamW(theirs, **options)
    params = [put(each, device) for each in theirs]
    moments = [[opdock.zeros_like(each) for each in params] for _ in range(3)]
    for step in (1, 2, 3):
        for each in theirs:
            each.grad = torch.randn_like(each) / step**4
        optimiser.step()
        opdock.adamw_step_(params, [put(each.grad, device) for each in theirs], *moments, step=step, **options)
    torch.testing.assert_close([get(each) for each in params], theirs)
    assert any(each.any().item() for each in moments[2]) == amsgrad


def test_adamw_reads_gradients_before_it_writes_any_parameter(device):
    def after_step(copy):
        params = [opdock.full([5], value, device=device) for value in (1.0, 2.0)]
        moments = [[opdock.ones_like(each) for each in params] for _ in range(2)]
        opdock.adamw_step_(params, [copy(each) for each in params[::-1]], *moments, step=1, lr=0.5)
        return [each.tolist() for each in params + moments[0]]

    assert after_step(lambda each: each) == after_step(opdock.clone)


def test_adamw_refuses_written_tensors_that_share_memory(device):
    memory = opdock.ones([12], device=device)
    grads = [opdock.ones([4], device=device)]
    with pytest.raises(ValueError, match="adamw_step_: tensors in 'params' and 'exp_avg_sqs' share their memory"):
        opdock.adamw_step_([memory[:4]], grads, [memory[8:]], [memory[3:7]], step=1)
    assert memory.tolist() == [1] * 12

    opdock.adamw_step_([memory[0::3]], grads, [memory[1::3]], [memory[2::3]], step=10**6, lr=0.5, weight_decay=0)
    assert memory.tolist() == pytest.approx([0.5, 1, 1] * 4)
    assert opdock.adamw_step_([], [], [], [], step=1) == ()


def test_clipping_takes_the_norm_of_mixed_dtypes_without_rounding_it(device):
    tensors = [opdock.full([3], 60000, dtype=opdock.float16, device=device), opdock.full([], 60000.0, device=device)]
    halves, single = opdock.clip_by_norm(tensors, 2.0)
    assert (halves.dtype, halves.tolist(), single.item()) == (opdock.float16, [1, 1, 1], pytest.approx(1))
    assert opdock.clip_by_norm([], 1.0) == ()
