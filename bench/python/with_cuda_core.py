"""cuda.core, with launch configurations and NumPy scalars made once."""

from gpu_cases import REQUEST_SIZE, main, numpy
from serve import require

core = require("cuda.core")


def borrow(array):
    return core.Buffer.from_handle(array.ctypes.data, array.nbytes, owner=array)


class Peer:
    def __init__(self, cubin):
        self.device = core.Device(0)
        self.device.set_current()
        self.code = core.ObjectCode.from_cubin(cubin)
        self.stream, self.follower = self.device.create_stream(), self.device.create_stream()
        self.event = self.device.create_event()
        self.counter = self.allocate(1)

    def allocate(self, size):
        return self.device.allocate(4 * size, stream=self.stream)

    def prepare(self, name, grid, args):
        return core.LaunchConfig(grid=grid, block=256), self.code.get_kernel(name), args

    def help(self, name, *args, stream=None):
        config, kernel, _ = self.prepare(name, 128, ())
        core.launch(stream or self.stream, config, kernel, *args)

    def count(self, after_event=False):
        stream = self.follower if after_event else self.stream
        if after_event:
            stream.wait(self.event)
        out = numpy.zeros(1, numpy.uint32)
        self.help("takeCount", self.counter, stream=stream)
        self.counter.copy_to(borrow(out), stream=stream)
        stream.sync()
        return int(out[0])

    def launch(self, calls, launch):
        (config, kernel, args), stream = launch, self.stream
        for _ in range(calls):
            core.launch(stream, config, kernel, *args)

    def launch_in_turn(self, calls, launches):
        stream = self.stream
        for i in range(calls):
            config, kernel, args = launches[i % 32]
            core.launch(stream, config, kernel, *args)

    def launch_and_wait(self, calls, launch):
        (config, kernel, args), stream = launch, self.stream
        for _ in range(calls):
            core.launch(stream, config, kernel, *args)
            stream.sync()

    def record(self, calls):
        event, stream = self.event, self.stream
        for _ in range(calls):
            stream.record(event)

    def allocate_and_free(self, calls):
        resource, stream = self.device.memory_resource, self.stream
        for _ in range(calls):
            resource.allocate(1024, stream=stream).close()

    def upload(self, calls, source, data):
        buffer, stream = borrow(source), self.stream
        for _ in range(calls):
            data.copy_from(buffer, stream=stream)
            stream.sync()

    def download(self, calls, data, target):
        buffer, stream = borrow(target), self.stream
        for _ in range(calls):
            data.copy_to(buffer, stream=stream)
            stream.sync()

    def answer(self, inputs):
        config, kernel, _ = self.prepare("increment", REQUEST_SIZE // 256, ())
        resource, stream = self.device.memory_resource, self.stream
        for each in inputs:
            output = numpy.empty_like(each)
            data = resource.allocate(each.nbytes, stream=stream)
            data.copy_from(borrow(each), stream=stream)
            core.launch(stream, config, kernel, data)
            # Into ordinary memory, this returns when it is over.
            data.copy_to(borrow(output), stream=stream)
            data.close()
            yield output


main(Peer, core.__version__)
