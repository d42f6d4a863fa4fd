"""What a round's measured jobs would take on many cores."""

import heapq
from typing import NamedTuple


class Step(NamedTuple):
    wall: float
    cpu: float
    threads: int
    priority: int
    needs: list[str]


def critical_path(steps):
    """The longest chain of jobs. `steps` has each job after all that it needs."""
    chains = {}
    for name, step in steps.items():
        length, chain = max((chains[needed] for needed in step.needs), default=(0, []))
        chains[name] = length + step.wall, [*chain, name]
    return max(chains.values())


def makespan(steps, cores, rng):
    """Like Snakemake, free cores take the ready job of highest priority that fits. Ties go by chance."""
    names = sorted(steps, key=lambda name: (-steps[name].priority, rng.random()))
    waiting, running, done, now, free = {name: steps[name] for name in names}, [], set(), 0.0, cores
    while waiting or running:
        for name, step in list(waiting.items()):
            if min(step.threads, cores) <= free and done.issuperset(step.needs):
                free -= min(step.threads, cores)
                heapq.heappush(running, (now + waiting.pop(name).wall, name))
        now, name = heapq.heappop(running)
        done.add(name)
        free += min(steps[name].threads, cores)
    return now
