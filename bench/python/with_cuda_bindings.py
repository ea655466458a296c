"""cuda.bindings, with handles made once and arguments as its tuples of values and types."""

import ctypes
from importlib.metadata import version

from gpu_cases import REQUEST_SIZE, main, numpy
from serve import require, timed

cu = require("cuda.bindings.driver")


def checked(result):
    if result[0]:
        raise RuntimeError(result[0])
    return result[-1]


def pack(args):
    """Plain integers are addresses."""
    types = [
        ctypes.c_void_p if isinstance(each, int) else numpy.ctypeslib.as_ctypes_type(each.dtype)
        for each in args
    ]
    return (tuple(each if isinstance(each, int) else each.item() for each in args), tuple(types)) if args else 0


class Peer:
    def __init__(self, cubin):
        checked(cu.cuInit(0))
        checked(cu.cuCtxSetCurrent(checked(cu.cuDevicePrimaryCtxRetain(0))))
        threshold = cu.CUmemPool_attribute.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
        pool = checked(cu.cuDeviceGetDefaultMemPool(0))
        checked(cu.cuMemPoolSetAttribute(pool, threshold, cu.cuuint64_t(2**64 - 1)))
        self.module = checked(cu.cuModuleLoad(cubin.encode()))
        self.stream, self.follower = (checked(cu.cuStreamCreate(1)) for _ in range(2))
        self.event = checked(cu.cuEventCreate(int(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING)))
        self.counter = self.allocate(1)

    def allocate(self, size):
        return int(checked(cu.cuMemAllocAsync(4 * size, self.stream)))

    def prepare(self, name, grid, args):
        return checked(cu.cuModuleGetFunction(self.module, name.encode())), grid, pack(args)

    def help(self, name, *args, stream=None):
        kernel, grid, packed = self.prepare(name, 128, args)
        checked(cu.cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream or self.stream, packed, 0))

    def count(self, after_event=False):
        stream = self.follower if after_event else self.stream
        if after_event:
            checked(cu.cuStreamWaitEvent(stream, self.event, 0))
        out = numpy.zeros(1, numpy.uint32)
        self.help("takeCount", self.counter, stream=stream)
        checked(cu.cuMemcpyDtoHAsync(out, self.counter, 4, stream))
        checked(cu.cuStreamSynchronize(stream))
        return int(out[0])

    def launch(self, calls, launch):
        (kernel, grid, args), stream = launch, self.stream
        for _ in range(calls):
            cu.cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream, args, 0)

    def launch_in_turn(self, calls, launches):
        stream = self.stream
        for i in range(calls):
            kernel, grid, args = launches[i % 32]
            cu.cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream, args, 0)

    def launch_and_wait(self, calls, launch):
        (kernel, grid, args), stream = launch, self.stream
        for _ in range(calls):
            cu.cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream, args, 0)
            cu.cuStreamSynchronize(stream)

    def record(self, calls):
        event, stream = self.event, self.stream
        for _ in range(calls):
            cu.cuEventRecord(event, stream)

    def allocate_and_free(self, calls):
        stream = self.stream
        for _ in range(calls):
            cu.cuMemFreeAsync(cu.cuMemAllocAsync(1024, stream)[1], stream)

    def upload(self, calls, source, data):
        address, length, stream = source.ctypes.data, source.nbytes, self.stream
        for _ in range(calls):
            cu.cuMemcpyHtoDAsync(data, address, length, stream)
            cu.cuStreamSynchronize(stream)

    def download(self, calls, data, target):
        address, length, stream = target.ctypes.data, target.nbytes, self.stream
        for _ in range(calls):
            cu.cuMemcpyDtoHAsync(address, data, length, stream)
            cu.cuStreamSynchronize(stream)

    def answer(self, inputs):
        kernel, grid, _ = self.prepare("increment", REQUEST_SIZE // 256, ())
        length, stream, types = 4 * REQUEST_SIZE, self.stream, (None,)
        for each in inputs:
            output = numpy.empty_like(each)
            data = cu.cuMemAllocAsync(length, stream)[1]
            cu.cuMemcpyHtoDAsync(data, each, length, stream)
            cu.cuLaunchKernel(kernel, grid, 1, 1, 256, 1, 1, 0, stream, ((data,), types), 0)
            # Into ordinary memory, this returns when it is over.
            cu.cuMemcpyDtoHAsync(output, data, length, stream)
            cu.cuMemFreeAsync(data, stream)
            yield output

    def raw_cases(self):
        last = None
        wide, narrow = cu.cuuint64_t, cu.cuuint32_t
        arguments = (
            cu.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
            narrow(2),
            self.allocate(64 * 64),
            [wide(64), wide(64)],
            [wide(256)],
            [narrow(16), narrow(16)],
            [narrow(1), narrow(1)],
            cu.CUtensorMapInterleave(0),
            cu.CUtensorMapSwizzle(0),
            cu.CUtensorMapL2promotion(0),
            cu.CUtensorMapFloatOOBfill(0),
        )

        def get_device(calls):
            nonlocal last
            for _ in range(calls):
                result = cu.cuCtxGetDevice()
            last = result

        def encode(calls):
            nonlocal last
            for _ in range(calls):
                result = cu.cuTensorMapEncodeTiled(*arguments)
            last = result

        return {
            "getDevice": timed(get_device, lambda calls: calls * (int(checked(last)) == 0)),
            "encodeTensorMap": timed(encode, lambda calls: calls * any(ctypes.string_at(checked(last).getPtr(), 128))),
        }


main(Peer, version("cuda-bindings"))
