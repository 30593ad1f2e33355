"""Generators, and the steps that calls take. See docs/random.md."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import opdock
from opcases import Array, Case, Op
from opdock import _core

LAST = 2**64 - 1
RANDOM_OPS = sorted(
    {
        form["name"]
        for op in _core.built_in_functions.values()
        for form in _core.list_forms(op)
        if any(arg["type"] == "Generator" for arg in form["args"])
    }
)


def test_the_methods():
    generator = opdock.Generator()
    assert (generator.step(5), generator.step(), generator.get_state()) == ((0, 0), (0, 5), (0, 6))
    assert generator.manual_seed(-1) is generator
    assert (generator.get_state(), generator.initial_seed()) == ((LAST, 0), LAST)
    generator.set_state(7, LAST)
    assert (generator.step(2), generator.get_state()) == ((7, LAST), (7, 1))
    assert repr(generator) == "<opdock.Generator at seed 7, offset 1>"
    generator.set_state(8)
    assert generator.get_state() == (8, 0)
    generator.set_state((LAST, 3))
    for twin in (pickle.loads(pickle.dumps(generator)), copy.copy(generator)):
        assert (twin.step(), generator.get_state()) == ((LAST, 3), (LAST, 3))
    assert generator.seed() != generator.seed() == generator.initial_seed()
    assert generator.get_state()[1] == 0


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: opdock.Generator(2**64), ValueError, "'seed' must be in"),
        (lambda: opdock.Generator(1.0), TypeError, "'seed' must be an int"),
        (lambda: opdock.Generator().step(-1), ValueError, "negative"),
        (lambda: opdock.Generator().set_state((1, 2, 3)), TypeError, "pair"),
        (lambda: opdock.rand(2, generator=7), TypeError, "rand: 'generator' must be a generator"),
        (lambda: opdock.rand(2, generator=(7,)), TypeError, "rand: .*pair"),
        (lambda: opdock.rand(opdock.Generator()), TypeError, "got a generator"),
    ],
)
def test_bad_input(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_default_generator_serves_calls_that_name_none():
    assert opdock.manual_seed(LAST) is opdock.default_generator
    first, state, second = opdock.rand(3).tolist(), opdock.get_rng_state(), opdock.rand(3).tolist()
    assert (state, opdock.initial_seed()) == ((LAST, 1), LAST)
    assert opdock.rand(3, generator=opdock.Generator(LAST)).tolist() == first != second
    assert opdock.rand(3, generator=state).tolist() == second
    assert opdock.get_rng_state() == (LAST, 2)
    opdock.set_rng_state(state)
    assert opdock.rand(3, generator=None).tolist() == second


@pytest.mark.parametrize("name", RANDOM_OPS)
def test_a_call_takes_at_most_one_step_and_draws_by_the_state_before_it(name):
    op = Op(name)
    recipe = next(each for each in op.subject.recipes(0) if each.name == "sample/0/float32")

    def call(generator):
        arguments = Case(op.subject, recipe).arguments | {op.generator: generator}
        arguments |= {key: opdock.from_dlpack(value) for key, value in arguments.items() if isinstance(value, Array)}
        result = getattr(opdock, op.function)(**arguments | ({"dtype": None} if "dtype" in arguments else {}))
        return [each.tolist() for each in (result if isinstance(result, tuple) else [result])]

    generator, default = opdock.Generator(5), opdock.get_rng_state()
    drawn = call(generator)
    assert drawn == call((5, 0))
    assert generator.get_state() == (5, int(drawn != call((5, 1))))
    assert opdock.get_rng_state() == default


def test_which_calls_take_a_step():
    generator, ones = opdock.Generator(), opdock.ones(2, 3)
    assert opdock.dropout(ones, 0.0, generator=generator) is ones
    assert opdock.dropout1d(ones, training=False, generator=generator) is ones
    opdock.rand(3, device="meta", generator=generator)
    with pytest.raises(ValueError, match="'a' cannot be above 'b'"):
        ones.uniform_(1, 0, generator=generator)
    assert generator.get_state() == (0, 0)
    opdock.rand(0, generator=generator)
    assert generator.get_state() == (0, 1)


def test_threads_never_share_an_offset():
    generator = opdock.Generator(3)
    with ThreadPoolExecutor(4) as pool:  # These calls are long enough to release the GIL.
        firsts = pool.map(lambda _: opdock.random_bits(70_000, generator=generator)[0].item(), range(400))
    assert sorted(firsts) == sorted(opdock.random_bits(1, generator=(3, offset)).item() for offset in range(400))


def test_a_fallback_to_the_cpu_takes_no_second_step(run_python, examples_folder):
    program = """
        import sys, warnings, opdock
        warnings.simplefilter("ignore")
        opdock.load_plugin(sys.argv[1])
        opdock.manual_seed(4)
        drawn = opdock.randperm(9, device="npu")
        print(drawn.tolist() == opdock.randperm(9, generator=(4, 0)).tolist(), opdock.get_rng_state())
    """
    assert run_python(program, examples_folder / "libopdock_npu.so") == "True (4, 1)"


def test_an_outside_op_draws_as_built_in_ones_do(run_python, spice_path):
    program = """
        import sys, opdock
        opdock.load_plugin(sys.argv[1])
        generator = opdock.Generator(6)
        drawn = opdock.ops.spice.sprinkle(opdock.zeros(5), generator=generator)
        print(drawn.tolist() == opdock.rand(5, generator=(6, 0)).tolist(), generator.get_state())
    """
    assert run_python(program, spice_path) == "True (6, 1)"


def test_a_forked_child_keeps_only_a_seed_that_was_chosen(run_python):
    program = """
        import os, opdock

        def child_has_the_state(generator):
            state = generator.get_state()
            if (child := os.fork()) == 0:
                os._exit(generator.get_state() == state)
            return bool(os.waitpid(child, 0)[1])

        print(opdock.initial_seed(), child_has_the_state(opdock.default_generator))
        print(child_has_the_state(opdock.manual_seed(1)), child_has_the_state(opdock.Generator(2)))
    """
    (seed, *kept), (other_seed, *_) = (run_python(program).split() for _ in range(2))
    assert seed != other_seed
    assert kept == ["False", "True", "True"]
