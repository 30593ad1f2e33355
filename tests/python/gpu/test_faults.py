"""What a kernel finds wrong becomes an error at the next synchronisation."""

import pytest

import opdock


def divide_by_zero(gpu, function=opdock.floor_divide):
    return function(opdock.arange(5000, device=gpu), opdock.arange(5000, device=gpu) % 7)


def test_the_first_fault_is_thrown_once_and_the_device_goes_on(gpu):
    divide_by_zero(gpu)
    divide_by_zero(gpu, opdock.fmod)
    later = opdock.arange(7, -8, -14, device=gpu) // 2
    with pytest.raises(ValueError, match="floor_divide: integer division by zero"):
        opdock.synchronize(gpu)
    assert later.tolist() == [3, -4]
    with pytest.raises(ValueError, match="fmod: integer division by zero"):
        divide_by_zero(gpu, opdock.fmod).tolist()


def test_a_fault_belongs_to_its_stream(gpu):
    with opdock.Stream(gpu) as side:
        divide_by_zero(gpu)
    assert opdock.ones([1], device=gpu).tolist() == [1]
    with pytest.raises(ValueError, match="division by zero"):
        side.synchronize()


def test_an_outside_kernel_reports_through_the_device(gpu, simulator):
    opdock.load_plugin(simulator.with_name("libopdock_visitor.so"))
    try:
        values, chosen = opdock.tensor([4, 4], device=gpu), opdock.tensor([True, False], device=gpu)
        assert opdock.ops.visitor.wrap(values, 2, 5, chosen, negated=True).tolist() == [2, 4]
        with pytest.raises(ValueError, match="visitor::wrap: integer division by zero"):
            opdock.ops.visitor.wrap(values, 2, 0, chosen).tolist()
    finally:
        opdock.unload_plugin("visitor")
