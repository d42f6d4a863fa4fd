"""What a round's measured jobs would take on many cores."""

import heapq
from typing import NamedTuple


class Step(NamedTuple):
    seconds: float
    """Its CPU time, which stands for its wall time too: the gain from threads is left out."""
    threads: int
    priority: int
    needs: list[str]


def makespan(steps, cores, rng):
    """Like Snakemake, free cores take the ready job of highest priority that fits. Ties go by chance."""
    names = sorted(steps, key=lambda name: (-steps[name].priority, rng.random()))
    waiting = {name: steps[name] for name in names}
    running = []
    done = set()
    now = 0.0
    free = cores
    while waiting or running:
        for name, step in list(waiting.items()):
            if min(step.threads, cores) <= free and done.issuperset(step.needs):
                free -= min(step.threads, cores)
                heapq.heappush(running, (now + waiting.pop(name).seconds, name))
        now, name = heapq.heappop(running)
        done.add(name)
        free += min(steps[name].threads, cores)
    return now
