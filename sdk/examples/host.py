"""A Python host: loads the two example plugins, and runs one gated layer on the CPU and on the simulated accelerator.

python host.py FOLDER, where FOLDER holds libopdock_fused.so and libopdock_npu.so; in a checkout it is build/examples.
"""

import sys

import numpy as np

import opdock


def main(folder: str) -> None:
    opdock.discover_plugins(folder)
    random = np.random.default_rng(0)
    tokens = random.standard_normal((8, 64), np.float32)
    weight = random.standard_normal((256, 64), np.float32) / 8

    def layer(device: str) -> opdock.Tensor:
        projected = opdock.linear(opdock.to(tokens, device), opdock.to(weight, device))
        gated: opdock.Tensor = opdock.ops.fused.swiglu(projected)
        return gated

    results = []
    for device in ("cpu", "npu"):
        result = layer(device)
        route = opdock.explain(opdock.ops.fused.swiglu, device)[0].route
        print(f"{result.shape} on {result.device}, with swiglu by the route '{route}'")
        results.append(result.to("cpu").numpy())

    print("They agree:", np.allclose(results[0], results[1], atol=1e-5))
    for fallback in opdock.fallbacks():
        print(f"{fallback.device} left {fallback.calls} call of {fallback.op} to the CPU")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
