"""The results on a device as text: bandwidth, products of matrices, and the rate of small calls."""

import statistics

from opbench.contest import Result
from opbench.report import format_time
from opbench.workloads import SIZES

BANDWIDTH_GOAL = 0.85
PRODUCT_GOAL = 0.97
RATE_GOAL = 2.0
PRODUCTS = ("matmul", "linear", "mm", "bmm")
LARGEST_SMALL_SIZE = SIZES["4K"]


def as_text(results: list[Result], wrong: list[str], bandwidth: float, at_least: int) -> str:
    """`results` are sorted, worst first. Those of the largest size among them count as large."""
    size = max((each.size for each in results), key=SIZES.__getitem__, default="")
    small = [each for each in results if SIZES[each.size] <= LARGEST_SMALL_SIZE]
    large = [each for each in results if each.size == size and SIZES[size] > LARGEST_SMALL_SIZE]
    products = [each for each in large if each.op in PRODUCTS]
    streaming = [each for each in large if each.op not in PRODUCTS and each.bytes_moved]

    def share(each: Result) -> float:
        return each.bytes_moved / each.seconds["opdock"] / bandwidth

    def table(title: str, rows: list[Result]) -> list[str]:
        lines = ["", title, f"{'speed-up':>8} {'opdock':>9} {'torch':>9} {'of copy':>8}  dtype    size  call"]
        for each in rows:
            times = " ".join(f"{format_time(each.seconds[side]):>9}" for side in ("opdock", "torch"))
            layout = "" if each.layout == "contiguous" else f" {each.layout}"
            where = f"{each.dtype:<9}{each.size:<5} {each.call}{layout}"
            lines.append(f"{each.speedup:7.2f}x {times} {share(each):8.0%}  {where}")
        return lines if rows else []

    lines = table("Large calls, furthest behind PyTorch first:", streaming[:at_least])
    lines += table("Large calls, lowest share of the copy bandwidth first:", sorted(streaming, key=share)[:at_least])
    lines += table("Products of matrices:", products)
    lines += table("Small calls back to back, slowest first:", small[:at_least])
    lines += ["", f"Copy bandwidth: {bandwidth / 1e9:.0f} GB/s, read and written"]
    if streaming:
        shares = [share(each) for each in streaming]
        lines.append(
            f"Large calls: median {statistics.median(shares):.0%} of that (goal {BANDWIDTH_GOAL:.0%});"
            f" of {len(shares)}, {sum(each < BANDWIDTH_GOAL for each in shares)} are under the goal"
            f" and {sum(each.speedup < 1 for each in streaming)} slower than PyTorch"
        )
    if products:
        lines.append(f"Products of matrices: {products[0].speedup:.2f}x PyTorch at worst (goal {PRODUCT_GOAL}x)")
    if small:
        rate = 1 / statistics.median(each.seconds["opdock"] for each in small)
        mean = statistics.geometric_mean(each.speedup for each in small)
        lines.append(
            f"Small calls: median {rate:,.0f} a second, {mean:.2f}x PyTorch's rate by geometric mean"
            f" (goal {RATE_GOAL}x, {len(small)} cases)"
        )
    return "\n".join(lines + [f"WRONG, and not timed: {each}" for each in wrong])
