"""The clocks and the checks of the suites `compute` and `math`.

They come straight from the driver, so that they are the same for every library. All work is on the
default stream.
"""

import ctypes
import time


class Gpu:
    """Runs the kernels that prepare and check, in the context that the library made current."""

    def __init__(self, cubin):
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.module, self.taken, self.start, self.end = (ctypes.c_void_p() for _ in range(4))
        self.call("cuModuleLoad", ctypes.byref(self.module), cubin.encode())
        self.call("cuMemAlloc_v2", ctypes.byref(self.taken), ctypes.c_size_t(16))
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

    def take(self, kernel, value):
        self.help(kernel, self.taken.value)
        self.call("cuMemcpyDtoH_v2", ctypes.byref(value), self.taken, ctypes.c_size_t(ctypes.sizeof(value)))
        return value

    def count(self):
        return self.take("takeCount", ctypes.c_uint32()).value

    def sketch(self):
        return list(self.take("takeSketch", (ctypes.c_double * 2)()))

    def time_to_end(self, call, calls):
        self.call("cuCtxSynchronize")
        start = time.perf_counter_ns()
        result = queue(call, calls)
        self.call("cuCtxSynchronize")
        return time.perf_counter_ns() - start, result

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
