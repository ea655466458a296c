"""The cases of the suite `math`, for whichever library does the work.

A peer's `operations` each take a problem's inputs, do what is not timed, and give the call.
"""

import json
import math
import sys
from functools import partial

from driver_gpu import Gpu, time_on_host
from serve import serve


def main(peer, version):
    """Usage: <cubin> <problem>…, as in src/contenders/math/problem.ts."""
    cubin, *described = sys.argv[1:]
    # This makes the library's context current.
    peer.empty(1, "float32")
    gpu = Gpu(cubin)
    clocks = {"gpu": gpu.time, "host": time_on_host, "end": gpu.time_to_end}
    latest = {}

    def make(seed, content, dtype, shape):
        array = peer.empty(tuple(shape), dtype)
        gpu.help(f"{content}_{dtype}", peer.address(array), math.prod(shape), shape[-1], seed)
        return array

    def prepare(problem):
        """Only one case's inputs exist at a time, since the other contenders need memory too."""
        if problem["name"] not in latest:
            latest.clear()
            peer.free_unused()
            inputs = [make(seed, **each) for seed, each in enumerate(problem["inputs"])]
            latest[problem["name"]] = peer.operations[problem["operation"]](*inputs), inputs[-1]
        return latest[problem["name"]]

    def batch(problem, calls):
        with peer.settings(problem["operation"]):
            call, last_input = prepare(problem)
            elapsed, result = clocks[problem["clock"]](call, calls)
            if problem["operation"] == "sparseBuild":
                result = result @ last_input
            result = peer.contiguous(result)
            dtype = str(result.dtype).removeprefix("torch.")
            gpu.help(f"sketch_{dtype}", peer.address(result), math.prod(result.shape))
        sketch = gpu.sketch()
        if not all(map(math.isfinite, sketch)):
            raise ArithmeticError(f"The result of {problem['name']} is not finite")
        return {"cost": elapsed / calls, "confirmed": calls, "sketch": sketch}

    def is_supported(problem):
        dtypes = {each["dtype"] for each in problem["inputs"]}
        return problem["operation"] in peer.operations and dtypes.isdisjoint(peer.missing_dtypes)

    problems = filter(is_supported, map(json.loads, described))
    serve({problem["name"]: partial(batch, problem) for problem in problems}, version)
