"""What a round's measured jobs would take on many cores."""

import heapq
from typing import NamedTuple


class Step(NamedTuple):
    seconds: float
    threads: int
    needs: list[str]


def critical_path(steps):
    """The longest chain of jobs. `steps` has each job after all that it needs."""
    chains = {}
    for name, step in steps.items():
        length, chain = max((chains[needed] for needed in step.needs), default=(0, []))
        chains[name] = length + step.seconds, [*chain, name]
    return max(chains.values())


def makespan(steps, cores):
    """Free cores take any job that is ready, in the order of `steps`.

    A job holds all its threads for its whole CPU time, as if they gained it nothing.
    """
    waiting, running, done, now, free = dict(steps), [], set(), 0.0, cores
    while waiting or running:
        for name, step in list(waiting.items()):
            if min(step.threads, cores) <= free and done.issuperset(step.needs):
                free -= min(step.threads, cores)
                heapq.heappush(running, (now + waiting.pop(name).seconds, name))
        now, name = heapq.heappop(running)
        done.add(name)
        free += min(steps[name].threads, cores)
    return now
