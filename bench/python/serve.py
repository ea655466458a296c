"""A Python contender's side of src/harness/processes.ts."""

import importlib
import json
import sys
import time
import traceback


def require(module):
    """Imports a peer, or says that it is not installed and ends."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError:
        print("null", flush=True)
        sys.exit()


def timed(work, confirm):
    """Times `work`, which makes all the calls, and then asks `confirm` how many did their job."""

    def batch(calls):
        start = time.perf_counter_ns()
        work(calls)
        cost = (time.perf_counter_ns() - start) / calls
        return {"cost": cost, "confirmed": int(confirm(calls))}

    return batch


def serve(cases, version):
    print(json.dumps({"version": version, "cases": list(cases)}), flush=True)
    for line in sys.stdin:
        name, calls = line.split()
        try:
            batch = cases[name](int(calls))
        except Exception:
            # Only this case fails.
            traceback.print_exc()
            batch = {"cost": 0, "confirmed": 0}
        print(json.dumps(batch), flush=True)
