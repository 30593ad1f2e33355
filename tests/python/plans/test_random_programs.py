"""Random programs, eager against replayed. OPDOCK_SEED picks other ones, and OPDOCK_PROGRAMS more."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import Program
from replaying import assert_same

import opdock

SEED = int(os.environ.get("OPDOCK_SEED", "0"))
COUNT = int(os.environ.get("OPDOCK_PROGRAMS", "64"))


def seeds(device):
    return range(SEED << 20, (SEED << 20) + (COUNT if device == "cpu" else COUNT // 8))


def observe(function, world, program, seed):
    """All that a call changes. Writing to its results then shows which memory they share."""
    opdock.manual_seed(seed)
    results = function(*world.inputs)
    seen = [each.clone() for each in (*results, *world.allocations)]
    for index, (result, value) in enumerate(zip(results, program.returned, strict=True)):
        if value not in program.unwritable:
            result.fill_(index + 5 if result.dtype != opdock.bool else index % 2)
    return seen, results, world.allocations, opdock.get_rng_state(), world.generator.get_state()


def compare(program, fuse, *, share, relay):
    captured, eager = (program.make_world(program.places, 1) for _ in range(2))
    plan = opdock.capture(program.bind(captured), *captured.inputs, constants=[captured.constant], fuse=fuse)
    assert_same(captured.allocations, eager.allocations)
    for turn in range(3):
        places = program.vary_inputs(share=share, relay=relay) if turn and (share or relay) else program.places
        for world in (captured, eager):
            program.refill(world, places, 2 + turn)
        try:
            ours = observe(plan, captured, program, turn)
            assert_same(ours, observe(program.bind(eager), eager, program, turn))
        except Exception as error:
            if relay and isinstance(error, ValueError) and "strides" in str(error):
                continue  # A copy to the example's strides would have shown.
            error.add_note(f"replay {turn} in {places} of\n{plan}")
            raise


@pytest.mark.parametrize("change", ["values", "strides", "aliases", "both"])
def test_a_replay_does_what_eager_calls_do(device, fuse, change):
    share, relay = change in ("aliases", "both"), change in ("strides", "both")
    for seed in seeds(device):
        program = Program(f"{seed} {change}", device, follows_layout=not relay)
        try:
            compare(program, fuse, share=share, relay=relay)
        except Exception as error:
            error.add_note(f"program {seed}: {program}")
            raise


def test_threads_replay_one_plan_at_once(device, fuse):
    for seed in seeds(device)[:12]:
        program = Program(seed, device, follows_layout=True, is_pure=True)
        world = program.make_world(program.places, 1)
        plan = opdock.capture(program.bind(world), *world.inputs, constants=[world.constant], fuse=fuse)
        inputs = [program.make_world(program.places, turn).inputs for turn in range(4)]
        with ThreadPoolExecutor(4) as pool:
            replayed = pool.map(lambda each, plan=plan: [plan(*each) for _ in range(5)], inputs)
        for each, results in zip(inputs, replayed, strict=True):
            assert_same(results, [program.bind(world)(*each)] * 5)
