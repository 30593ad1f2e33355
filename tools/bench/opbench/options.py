"""The options that the benchmarks of plans and of hosts share."""

import argparse
import os
import secrets


def parse_with_race_options(parser: argparse.ArgumentParser, rounds: int) -> argparse.Namespace:
    """Adds --rounds, whose default is `rounds`, --seed and --threads, and parses the command line."""
    parser.add_argument("--rounds", type=int, default=rounds, help="each side keeps its best")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for each side")
    arguments = parser.parse_args()
    if arguments.seed < 0 or arguments.threads < 1 or arguments.rounds < 1:
        parser.error("--seed cannot be negative, and --threads and --rounds must be positive")
    return arguments
