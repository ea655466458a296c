"""The cases of the suite `compute`, for whichever library does the work.

The inputs, the clock and the checks come straight from the driver, so that they are the same for
every library. All work is on the default stream.
"""

import ctypes
import math
import sys
import time
from types import SimpleNamespace

from serve import serve


class Gpu:
    """Runs the kernels that prepare and check, in the context that the library made current."""

    def __init__(self, cubin):
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.module, self.counter, self.start, self.end = (ctypes.c_void_p() for _ in range(4))
        self.call("cuModuleLoad", ctypes.byref(self.module), cubin.encode())
        self.call("cuMemAlloc_v2", ctypes.byref(self.counter), ctypes.c_size_t(4))
        for event in (self.start, self.end):
            self.call("cuEventCreate", ctypes.byref(event), 0)

    def call(self, name, *args):
        if status := getattr(self.driver, name)(*args):
            raise RuntimeError(f"{name} failed with {status}")

    def help(self, name, *args):
        kernel = ctypes.c_void_p()
        self.call("cuModuleGetFunction", ctypes.byref(kernel), self.module, name.encode())
        values = [ctypes.c_uint64(each) for each in args]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        self.call("cuLaunchKernel", kernel, 128, 1, 1, 256, 1, 1, 0, None, pointers, None)

    def count(self):
        count = ctypes.c_uint32()
        self.help("takeCount", self.counter.value)
        self.call("cuMemcpyDtoH_v2", ctypes.byref(count), self.counter, ctypes.c_size_t(4))
        return count.value

    def time(self, call, calls):
        # The first keeps the GPU busy while the timed ones are queued.
        call()
        self.call("cuEventRecord", self.start, None)
        result = queue(call, calls)
        self.call("cuEventRecord", self.end, None)
        self.call("cuEventSynchronize", self.end)
        milliseconds = ctypes.c_float()
        self.call("cuEventElapsedTime", ctypes.byref(milliseconds), self.start, self.end)
        return 1e6 * milliseconds.value, result


def queue(call, calls):
    for _ in range(calls - 1):
        call()
    return call()


def time_on_host(call, calls):
    start = time.perf_counter_ns()
    result = queue(call, calls)
    return time.perf_counter_ns() - start, result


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
