"""The cases of the suite `compute`, for whichever library does the work."""

import math
import sys
from types import SimpleNamespace

from driver_gpu import Gpu, time_on_host
from serve import serve


def main(peer, version):
    """Usage: <cubin> "<case> <operation> <clock> <extent>…"…"""
    cubin, *described = sys.argv[1:]
    problems = [(*words[:3], tuple(map(int, words[3:]))) for words in map(str.split, described)]
    length = max(math.prod(shape) for *_, shape in problems)
    flat = {name: peer.empty(length, "float32") for name in ("x", "y", "steps", "into")}
    flat["bytes"] = peer.empty(length, "int32")
    gpu = Gpu(cubin)
    gpu.help("fillInputs", *(peer.address(flat[name]) for name in ("x", "y", "steps", "bytes")), length)
    latest = None

    def case(call, is_random, timer):
        def batch(calls):
            nonlocal latest
            if latest is not call:
                # The other contenders need the memory that the last case left in the pool.
                peer.free_unused()
                latest = call
            elapsed, result = timer(call, calls)
            result = peer.contiguous(result)
            check = "checkNormal" if is_random else "digest_" + str(result.dtype).removeprefix("torch.")
            gpu.help(check, peer.address(result), math.prod(result.shape))
            if is_random:
                return {"cost": elapsed / calls, "confirmed": calls * gpu.count()}
            return {"cost": elapsed / calls, "confirmed": calls, "digest": gpu.count()}

        return batch

    cases = {}
    for name, operation, clock, shape in problems:
        arrays = {key: array[: math.prod(shape)].reshape(shape) for key, array in flat.items()}
        call = peer.operations(SimpleNamespace(**arrays, bias=flat["y"][: shape[-1]])).get(operation)
        if call:
            cases[name] = case(call, operation == "normal", time_on_host if clock == "host" else gpu.time)
    serve(cases, version)
