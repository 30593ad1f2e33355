"""Random ops in `opdock run`, and what `opdock check` holds their kernels to."""

import json

import pytest

import opdock


def test_run_takes_a_seed_or_a_state(command):
    assert command.values("rand", "[3]", "generator=7") == pytest.approx(opdock.rand(3, generator=(7, 0)).tolist())
    state = (2**64 - 1, 5)
    assert command.values("randperm", 9, f"generator={list(state)}") == opdock.randperm(9, generator=state).tolist()
    assert command.values("randperm", 30) != command.values("randperm", 30)
    assert "SEED or [SEED, OFFSET]" in command.refusal("run", "rand", "[3]", "generator=0.5")


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("", None),
        ("short seed", "wrong value"),
        ("short offset", "wrong value"),
        ("strides", "ignored strides"),
        ("threads", "depends on threads"),
    ],
)
def test_check_holds_a_kernel_to_the_same_bits(command, build, monkeypatch, fault, kind):
    monkeypatch.setenv("FAULT", fault)
    done = command.attempt("check", build / "tests" / "plugins" / "libopdock_dice.so", "--op", "random_bits", "--json")
    (result,) = json.loads(done.stdout)["results"]
    assert result["status"] == ("failed" if kind else "passed")
    assert (result["failure"] or {}).get("kind") == kind
