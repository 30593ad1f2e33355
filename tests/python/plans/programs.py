"""Random programs over tensors, and the tensors that they work on."""

import functools
import random
from dataclasses import dataclass

from replaying import numbers

import opdock

DTYPES = ["float32"] * 4 + ["float64", "bfloat16", "float16", "int64", "int32"]


def whole(x):
    """Small integers, so that the order in which a kernel adds them cannot show."""
    return x.to(opdock.float32).clamp(-4, 4).round()


def assign(target, key, value):
    target[key] = value
    return target


# `a`, `b` and `c` are earlier values, `k` is a small positive integer, and `g` a generator.
COMPUTING = """
a + b; a - b; a * b; a * 0.5 + k; opdock.maximum(a, b); a.relu(); a.tanh(); a.sigmoid(); -a; a.abs(); a > b; a.clone()
opdock.where(a > 0, b, c); opdock.add(a, b, alpha=k); (a * b + c).relu().neg(); a.to('float64', copy=True)
a.to('bfloat16', copy=True)
whole(a).to('int32'); whole(a).sum(); whole(a).sum(0); whole(a).sum(-1, keepdim=True); a.amax(-1); whole(a).cumsum(0)
whole(a) @ whole(b); (whole(a) @ whole(b).T + 1).relu(); opdock.cat([a, b])[1::2]; opdock.stack([a, b])[k % 2]
a.sort(stable=True)[k % 2]; a.gather(-1, b.argsort(stable=True)); a.flip(0); a.masked_fill(b > 0, k); a[[1, 0, 1, 2]]
opdock.zeros_like(a); opdock.full((4, 4), k, device=a.device); opdock.tensor([1.0, 2.0, k, 4.0], device=a.device)
a.reshape(-1)[:4].clone(); a.tril(); a.roll(k, 0)
"""
VIEWING = """
a.T; a[k % 4]; a[:, k % 4]; a[::-1]; a[1:3]; a[..., :2]; a[None][0]; opdock.broadcast_to(a, (4, 4))
a.diagonal(); a.split(2)[1]
"""
VIEWING_IF_LAYOUT_ALLOWS = "a.reshape(-1)[k:k + 4]; a.contiguous(); a.reshape(2, -1)"
WRITING = """
a.add_(b); a.mul_(0.5); a.relu_(); a.neg_(); a.copy_(b); a.fill_(k); a.fill_(0); a.add_(b).relu_().sub_(c); a.add_(a.T)
opdock.add(a, b, out=c); opdock.tanh(a, out=b); opdock.matmul(whole(a), whole(b), out=c); opdock.sum(whole(a), 0, out=b)
assign(a, 0, k); assign(a, (1, 2), k); assign(a, slice(1, None), b[:-1]); assign(a, b > 0, k); assign(a, [2, 0], k)
a.masked_fill_(b > 0, k); a.scatter_(-1, b.argsort(stable=True), c)
"""
DRAWING = """
opdock.rand(4, 4, device=a.device); opdock.randn(4, device=a.device, generator=g); opdock.rand_like(a) * b
opdock.randint(0, 9, (4, 4), device=a.device, generator=g); a.uniform_(); a.normal_(generator=g); opdock.dropout(a, 0.5)
opdock.randperm(4, device=a.device); opdock.bernoulli((a > 0) * 0.5)
"""


@functools.cache
def split(text):
    return [each.strip() for line in text.splitlines() for each in line.split(";") if each.strip()]


@dataclass
class World:
    """Three inputs, two tensors to close over and a constant, all 4 by 4. Some are views, and some may share memory."""

    inputs: list
    closed_over: list
    constant: opdock.Tensor
    allocations: list
    generator: opdock.Generator


LAYOUTS = {
    "plain": lambda memory: memory[:16].reshape(4, 4),
    "shifted": lambda memory: memory[5:21].reshape(4, 4),
    "transposed": lambda memory: memory[:16].reshape(4, 4).T,
    "gapped": lambda memory: memory.reshape(4, 8)[:, ::2],
    "reversed": lambda memory: memory[8:24].reshape(4, 4)[::-1],
}


class Program:
    """`places` has a layout and an allocation for each input, and then for each tensor that it closes over."""

    def __init__(self, seed, device, *, follows_layout, is_pure=False):
        self.random = random.Random(seed)
        self.device = device
        self.dtype = self.random.choice(DTYPES)
        self.places = self.draw_places(share=self.random.random() < 0.3, relay=True)
        self.lines = []
        self.unwritable = {5}
        kinds = [COMPUTING, VIEWING + ";" + VIEWING_IF_LAYOUT_ALLOWS * follows_layout, WRITING, DRAWING]
        world = self.make_world(self.places, 0)
        values = [*world.inputs, *world.closed_over, world.constant]
        for _ in range(self.random.randint(3, 40)):
            text = self.random.choice(split(self.random.choices(kinds, [5, 2, 0, 0] if is_pure else [5, 2, 3, 1])[0]))
            self.try_line(text, values, world)
        self.returned = [len(values) - 1, *self.random.sample(range(len(values)), self.random.randint(0, 3))]

    def draw_places(self, *, share, relay):
        layouts = (
            [self.random.choice(["plain", *LAYOUTS]) for _ in range(5)]
            if relay
            else [layout for layout, _ in self.places]
        )
        return [(layout, self.random.randrange(3) + 2 if share else index) for index, layout in enumerate(layouts)]

    def vary_inputs(self, *, share, relay):
        return self.draw_places(share=share, relay=relay)[:3] + self.places[3:]

    def make_world(self, places, seed):
        allocations = [numbers(32, seed=(seed, index), dtype=self.dtype, device=self.device) for index in range(5)]
        tensors = [LAYOUTS[layout](allocations[index]) for layout, index in places]
        constant = numbers(4, 4, dtype=self.dtype, device=self.device)
        return World(tensors[:3], tensors[3:], constant, allocations, opdock.Generator(seed))

    def refill(self, world, places, seed):
        for memory, new in zip(world.allocations, self.make_world(places, seed).allocations, strict=True):
            memory.copy_(new)
        world.inputs = [LAYOUTS[layout](world.allocations[index]) for layout, index in places[:3]]

    def try_line(self, text, values, world):
        """Keeps the line if it runs, and leaves the constant alone. Recent values are the likeliest operands."""
        recent = range(max(len(values) - 3, 0), len(values))
        operands = [self.random.choice(self.random.choice([recent, range(len(values))])) for _ in "abc"]
        if text in split(WRITING + DRAWING) and self.unwritable.intersection(operands):
            return
        line = (text, operands, self.random.randint(1, 5))
        try:
            values.append(run_line(line, values, world.generator))
        except (TypeError, ValueError, IndexError):
            return
        self.lines.append(line)
        if "broadcast_to" in text or (
            operands[0] in self.unwritable and text in split(f"{VIEWING};{VIEWING_IF_LAYOUT_ALLOWS}")
        ):
            self.unwritable.add(len(values) - 1)

    def bind(self, world):
        def function(*inputs):
            values = [*inputs, *world.closed_over, world.constant]
            for line in self.lines:
                values.append(run_line(line, values, world.generator))
            return [values[index] for index in self.returned]

        return function

    def __str__(self):
        lines = [
            f"v{6 + index} = {text}  # a, b, c = {operands}; k = {k}"
            for index, (text, operands, k) in enumerate(self.lines)
        ]
        return "\n".join([f"{self.dtype} in {self.places}", *lines, f"return {self.returned}"])


@functools.cache
def compiled(text):
    return compile(text, "program", "eval")


def run_line(line, values, generator):
    text, operands, k = line
    return eval(
        compiled(text), globals(), dict(zip("abc", (values[each] for each in operands), strict=True), k=k, g=generator)
    )
