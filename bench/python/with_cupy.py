"""CuPy, with its own memory pool, raw kernels, and NumPy scalars made once."""

from gpu_cases import REQUEST_SIZE, main, numpy
from serve import require

cupy = require("cupy")

BLOCK = (256,)


class Peer:
    def __init__(self, cubin):
        self.module = cupy.RawModule(path=cubin)
        self.stream, self.follower = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
        self.stream.use()
        self.event = cupy.cuda.Event(disable_timing=True)
        self.counter = self.allocate(1)

    def allocate(self, size):
        return cupy.empty(size, numpy.uint32)

    def prepare(self, name, grid, args):
        return self.module.get_function(name), (grid,), args

    def help(self, name, *args):
        self.module.get_function(name)((128,), BLOCK, args)

    def count(self, after_event=False):
        if after_event:
            self.follower.wait_event(self.event)
            self.follower.use()
        self.help("takeCount", self.counter)
        count = int(self.counter.get()[0])
        self.stream.use()
        return count

    def launch(self, calls, launch):
        kernel, grid, args = launch
        for _ in range(calls):
            kernel(grid, BLOCK, args)

    def launch_in_turn(self, calls, launches):
        for i in range(calls):
            kernel, grid, args = launches[i % 32]
            kernel(grid, BLOCK, args)

    def launch_and_wait(self, calls, launch):
        (kernel, grid, args), stream = launch, self.stream
        for _ in range(calls):
            kernel(grid, BLOCK, args)
            stream.synchronize()

    def record(self, calls):
        event, stream = self.event, self.stream
        for _ in range(calls):
            event.record(stream)

    def allocate_and_free(self, calls):
        allocate = cupy.cuda.alloc
        for _ in range(calls):
            allocate(1024)

    def allocate_arrays(self, calls):
        empty, dtype = cupy.empty, numpy.dtype(numpy.uint32)
        for _ in range(calls):
            empty(256, dtype)

    def upload(self, calls, source, data):
        stream = self.stream
        for _ in range(calls):
            data.set(source)
            stream.synchronize()

    def download(self, calls, data, target):
        for _ in range(calls):
            data.get(out=target)

    def transpose(self, calls, matrix, result):
        for _ in range(calls):
            cupy.copyto(result, matrix.T)
        self.stream.synchronize()

    def answer(self, inputs):
        kernel, grid, _ = self.prepare("increment", REQUEST_SIZE // 256, ())
        for each in inputs:
            data = cupy.asarray(each)
            kernel(grid, BLOCK, (data,))
            yield data.get()


main(Peer, cupy.__version__)
