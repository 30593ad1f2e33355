"""Each op's cases, its schema and its spelling in PyTorch, for the oracle suite and the benchmark."""

from opcases._native import Array, Case, Recipe, op_names
from opcases.schema import Op, Parameter

__all__ = ["Array", "Case", "Op", "Parameter", "Recipe", "op_names"]
