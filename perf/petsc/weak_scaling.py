#!/usr/bin/env python3
"""A model, not a measurement: one CG iteration of ex45 with 128^3 rows on each of many GPUs."""

import math

# Measured on one H200; docs/performance/ranks.md has the method. Times are in microseconds.
FIXED_TIME = 356.0
TIME_PER_ENTRY = 529.0 / 20.8e6
STAGING_LATENCY = 17.0
STAGING_TIME_PER_BYTE = 42e-6

# Counted on 27 ranks. For each level: rows for each GPU, and entries in a row.
LEVELS = [(2_097_152, 7), (185_924, 33), (7_046, 69), (209, 66), (14, 48)]
GATHERED_ROWS = 131_072
EXCHANGES = 6
# Layers of ghosts, and neighbours. The last pair also stands for the levels that were not spread.
HALOS = [(1.0, 6), (1.9, 26), (3.0, 26)]

# Assumed for the network.
LATENCY = 3.0
TIME_PER_MESSAGE = 1.0
TIME_PER_BYTE = 1 / 20e3
SUM_TIME_PER_DOUBLING = 2.0
SUMS = 3


def moving_time(messages: float, values: float) -> float:
    return messages * TIME_PER_MESSAGE + 8 * values * (TIME_PER_BYTE + STAGING_TIME_PER_BYTE)


def halo_time(level: int, rows: float, ranks: int) -> float:
    layers, neighbours = HALOS[min(level, len(HALOS) - 1)]
    faces = min(6, round(math.log2(ranks)))
    ghosts = faces * layers * math.pow(rows, 2 / 3)
    return STAGING_LATENCY + LATENCY + moving_time(min(neighbours, ranks - 1), ghosts)


def iteration(gpus: int) -> tuple[list[int], float, float, float]:
    """The ranks of each level, and the times of kernels, halos with sums, and gathering."""
    ranks = [gpus]
    for rows, _ in LEVELS[1:]:
        ranks.append(min(ranks[-1], max(1, gpus * rows // GATHERED_ROWS)))
    kernels, halos, gathering = FIXED_TIME, SUMS * SUM_TIME_PER_DOUBLING * math.log2(gpus), 0.0
    for level, (rows, entries) in enumerate(LEVELS):
        own_rows = gpus * rows / ranks[level]
        kernels += TIME_PER_ENTRY * own_rows * entries
        if ranks[level] > 1:
            exchanges = EXCHANGES + (1 if level == 0 else 0)  # CG's own product
            halos += exchanges * halo_time(level, own_rows, ranks[level])
        if level > 0 and ranks[level] < ranks[level - 1]:
            gathering += 2 * moving_time(ranks[level - 1] / ranks[level], own_rows)
    return ranks, kernels, halos, gathering


def main() -> None:
    alone = sum(iteration(1)[1:])
    print("| GPUs | Ranks of levels 1 to 3 | Kernels | Halos and sums | Gathering | All | Efficiency |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    for gpus in (1, 8, 64, 256, 1024):
        ranks, *times = iteration(gpus)
        cells = [f"{time / 1000:.2f}" for time in (*times, sum(times))]
        spread = ", ".join(f"{count:,}" for count in ranks[1:4])
        print(f"| {gpus:,} | {spread} | {' | '.join(cells)} | {alone / sum(times):.0%} |")


if __name__ == "__main__":
    main()
