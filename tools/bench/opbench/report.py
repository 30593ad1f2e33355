"""The results as text, JSON and a chart."""

import dataclasses
import json
import platform
import re
import statistics
from pathlib import Path

import numpy as np
import torch

import opdock
from opbench.contest import FLOOR, Result
from opbench.workloads import DTYPES, FORMS, SIZES

GOALS = {"16": 2.0, "4K": 2.0, "260K": 3.0, "16M": 3.0, "64M": 3.0}
SIDES = ("opdock", "torch", "numpy")


def describe_setting(seed: int, threads: int) -> dict[str, object]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "seed": seed,
        "threads": threads,
        "cpu": model[1] if model else platform.machine(),
        "isa": torch.backends.cpu.get_cpu_capability(),
        "opdock": opdock.__version__,
        "torch": torch.__version__,
        "numpy": np.__version__,
    }


def means_by_size(results: list[Result], dtype: str, form: str) -> dict[str, float]:
    """Geometric, with views left out."""
    counted = [each for each in results if (each.dtype, each.form) == (dtype, form) and not each.is_view]
    by_size = {size: [each.speedup for each in counted if each.size == size] for size in SIZES}
    return {size: statistics.geometric_mean(speedups) for size, speedups in by_size.items() if speedups}


def table_of_means(results: list[Result]) -> list[str]:
    sizes = [size for size in SIZES if any(each.size == size for each in results)]
    rows = {f"{dtype} {form}": means_by_size(results, dtype, form) for dtype in DTYPES for form in FORMS}
    lines = ["Geometric means, views left out:", f"{'elements':<24}" + "".join(f"{size:>8}" for size in sizes)]
    for title, means in (rows | {"the goal for float32 new": GOALS}).items():
        if means:
            lines.append(
                f"{title:<24}" + "".join(f"{means[size]:7.2f}x" if size in means else " " * 8 for size in sizes)
            )
    return lines


def format_time(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, scale = next(pair for pair in (("s", 1), ("ms", 1e-3), ("us", 1e-6), ("ns", 0)) if seconds >= pair[1])
    count = seconds / (scale or 1e-9)
    return f"{count:.{2 if count < 10 else 1 if count < 100 else 0}f} {unit}"


def as_text(results: list[Result], wrong: list[str], refused: set[str], at_least: int) -> str:
    """`results` are sorted, worst first."""
    slow = sum(each.speedup < FLOOR for each in results)
    row = "{:>8} {:>9} {:>9} {:>9}  {:<11}{:<5} {:<14}{:<4} {}"
    lines = ["", row.format("speed-up", *SIDES, "dtype", "size", "layout", "form", "call")]
    for each in results[: max(slow, at_least)]:
        times = (format_time(each.seconds.get(side)) for side in SIDES)
        lines.append(
            row.format(f"{each.speedup:.2f}x", *times, each.dtype, each.size, each.layout, each.form, each.call)
        )

    lines += ["", f"{slow} of {len(results)} cases are under {FLOOR}x of the faster peer.", *table_of_means(results)]
    unmatched = {each.op for each in results if "bfloat16" not in each.dtype + each.call and each.size != "16M"}
    unmatched -= {each.op for each in results if "numpy" in each.seconds}
    if unmatched:
        lines.append(f"Timed without NumPy: {', '.join(sorted(unmatched))}")
    if refused:
        lines.append(f"Refused by one side: {', '.join(sorted(refused))}")
    return "\n".join(lines + [f"WRONG, and not timed: {each}" for each in wrong])


def as_json(setting: dict[str, object], results: list[Result], wrong: list[str]) -> str:
    means = means_by_size(results, "float32", "new")
    cases = [{"speedup": each.speedup} | dataclasses.asdict(each) for each in results]
    return json.dumps(setting | {"means": means, "wrong": wrong, "cases": cases}, indent=1)


def draw_chart(setting: dict[str, object], results: list[Result], path: Path) -> None:
    """A panel per size, with each dtype's cases sorted from the worst to the best."""
    from matplotlib.figure import Figure  # Slow to import, and seldom needed.

    sizes = [size for size in SIZES if any(each.size == size for each in results)]
    figure = Figure(figsize=(max(1 + 3 * len(sizes), 7), 3.8), layout="constrained")
    panels = figure.subplots(1, max(len(sizes), 1), sharey=True, squeeze=False)[0]
    for panel, size in zip(panels, sizes, strict=False):
        for color, dtype in enumerate(DTYPES):
            if speedups := [each.speedup for each in results if (each.size, each.dtype) == (size, dtype)]:
                panel.plot(np.linspace(0, 100, len(speedups)), speedups, ".", ms=3, color=f"C{color}", label=dtype)
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set(title=f"About {size} elements", xlabel="Cases, worst first (%)")
        panel.set_yscale("log", base=2)
        panel.yaxis.set_major_formatter("{x:.4g}x")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Speed-up over the faster peer")
    panels[0].legend(markerscale=3)
    figure.suptitle("opdock against PyTorch {torch} and NumPy {numpy}, {threads} threads".format_map(setting))
    figure.savefig(path)
