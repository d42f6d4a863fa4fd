"""With this folder on PYTHONPATH, each process of a round reports network use and suffers a planned fault.

NETWORK_LOG names a file for the reports. FAULT is `<job or scheduler> <moment> <kind>`.
"""

import os
import signal
import sys

NETWORK_EVENTS = {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}


def moment_of(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        path = str(arguments[0])
        if path.endswith(".lock"):
            return "starting"
        if path.endswith("trail.jsonl"):
            return "recording"
    if event == "os.rename" and str(arguments[0]).endswith(".partial"):
        return "placing"
    return None


def report_network(event, arguments):
    if event in NETWORK_EVENTS:
        with open(os.environ["NETWORK_LOG"], "a") as log:  # noqa: PTH123
            print(sys.argv, event, arguments, file=log)


def suffer(event, arguments):
    # A job may be forked from a process that was started without it.
    job = sys.argv[sys.argv.index("--job") + 1] if "--job" in sys.argv else "scheduler"
    if job == victim and moment_of(event, arguments) == moment:
        if kind == "crash":
            raise ZeroDivisionError("a planned fault")
        leader = os.getpgid(0)
        os.kill(-leader if kind == "kill_all" else leader, signal.SIGKILL)


if "NETWORK_LOG" in os.environ:
    sys.addaudithook(report_network)

if "FAULT" in os.environ:
    victim, moment, kind = os.environ["FAULT"].split()
    sys.addaudithook(suffer)
