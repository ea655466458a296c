"""The cases of src/suites/graphs.ts, for the peer that the first argument names."""

import ctypes
import importlib.metadata
import sys

from serve import require, serve, timed

peer, cubin, long_chain = sys.argv[1], sys.argv[2], int(sys.argv[3])
SHORT_CHAIN = 10
CHANGED_NODE = 5
PER_RUN = SHORT_CHAIN * (SHORT_CHAIN + 1) // 2


def added_by(turns):
    return sum((SHORT_CHAIN + turn % 2 + 1) * turn for turn in turns)


def replay_case(replay, take_total):
    return {"replay": timed(replay, lambda _: take_total() // PER_RUN)}


def change_cases(change_and_replay, change, launch_longer, take_total):
    first_turn = 0

    def confirm_replays(calls):
        expected = calls * (PER_RUN - CHANGED_NODE - 1) + added_by(range(calls))
        return calls * (take_total() == expected)

    def confirm_changes(calls):
        nonlocal first_turn
        launch_longer()
        expected = added_by(range(first_turn, first_turn + calls))
        first_turn += 1
        return calls * (take_total() == expected)

    return {
        "changeAndReplay": timed(change_and_replay, confirm_replays),
        "change": timed(lambda _: change(first_turn), confirm_changes),
    }


def checked(result):
    if result[0]:
        raise RuntimeError(result[0])
    return result[-1]


def total_taker(cu, total, stream):
    value = ctypes.c_uint32()

    def take_total():
        checked(cu.cuMemcpyDtoHAsync(ctypes.addressof(value), total, 4, stream))
        checked(cu.cuMemsetD32Async(total, 0, 1, stream))
        checked(cu.cuStreamSynchronize(stream))
        return value.value

    return take_total


def with_bindings():
    cu = require("cuda.bindings.driver")
    checked(cu.cuInit(0))
    checked(cu.cuCtxSetCurrent(checked(cu.cuDevicePrimaryCtxRetain(checked(cu.cuDeviceGet(0))))))
    stream = checked(cu.cuStreamCreate(cu.CUstream_flags.CU_STREAM_NON_BLOCKING.value))
    module = checked(cu.cuModuleLoad(cubin.encode()))

    def filled(value):
        address = int(checked(cu.cuMemAllocAsync(4, stream)))
        checked(cu.cuMemsetD32Async(address, value, 1, stream))
        return address

    total = filled(0)
    amounts = [filled(i + 1) for i in range(SHORT_CHAIN + 2)]
    spares = amounts[SHORT_CHAIN:]
    # One struct, whose arguments are changed in place.
    values = (ctypes.c_uint64 * 3)(0, total, 1)
    pointers = (ctypes.c_void_p * 3)(*(ctypes.addressof(values) + 8 * i for i in range(3)))
    params = cu.CUDA_KERNEL_NODE_PARAMS()
    params.func = checked(cu.cuModuleGetFunction(module, b"accumulate"))
    params.gridDimX = params.gridDimY = params.gridDimZ = 1
    params.blockDimX = params.blockDimY = params.blockDimZ = 1
    params.kernelParams = ctypes.addressof(pointers)

    def chain(length):
        definition, nodes = checked(cu.cuGraphCreate(0)), []
        for i in range(length):
            values[0] = amounts[i % SHORT_CHAIN]
            before = nodes[-1:]
            nodes.append(checked(cu.cuGraphAddKernelNode(definition, before, len(before), params)))
        return checked(cu.cuGraphInstantiate(definition, 0)), nodes

    fixed, _ = chain(SHORT_CHAIN)
    changing, short_nodes = chain(SHORT_CHAIN)
    longer, long_nodes = chain(long_chain)
    launch, set_params = cu.cuGraphLaunch, cu.cuGraphExecKernelNodeSetParams

    def replay(calls):
        for _ in range(calls):
            if launch(fixed, stream)[0]:
                raise RuntimeError("cuGraphLaunch failed")

    def change_and_replay(calls):
        node = short_nodes[CHANGED_NODE]
        for turn in range(calls):
            values[0], values[2] = spares[turn % 2], turn
            if set_params(changing, node, params)[0] or launch(changing, stream)[0]:
                raise RuntimeError("The change or the launch failed")

    def change(first_turn):
        for turn, node in enumerate(long_nodes, first_turn):
            values[0], values[2] = spares[turn % 2], turn
            if set_params(longer, node, params)[0]:
                raise RuntimeError("The change failed")

    take_total = total_taker(cu, total, stream)
    cases = replay_case(replay, take_total) | change_cases(
        change_and_replay, change, lambda: checked(launch(longer, stream)), take_total
    )
    serve(cases, importlib.metadata.version("cuda-bindings"))


def with_core():
    core = require("cuda.core")
    graphs = require("cuda.core.graph")
    cu = require("cuda.bindings.driver")
    device = core.Device(0)
    device.set_current()
    stream = device.create_stream()
    code = core.ObjectCode.from_cubin(cubin)
    kernel, config = code.get_kernel("accumulate"), core.LaunchConfig(grid=1, block=1)

    def filled(value):
        buffer = device.allocate(4, stream=stream)
        checked(cu.cuMemsetD32Async(int(buffer.handle), value, 1, stream.handle))
        return buffer

    total = filled(0)
    amounts = [filled(i + 1) for i in range(SHORT_CHAIN + 2)]
    spares = amounts[SHORT_CHAIN:]
    definitions = []

    def chain(length):
        definition, nodes = graphs.GraphDefinition(), []
        definitions.append(definition)
        for i in range(length):
            before = nodes[-1] if nodes else definition
            nodes.append(before.launch(config, kernel, amounts[i % SHORT_CHAIN], total, 1))
        graph = definition.instantiate()
        return graph, [graph[node] for node in nodes]

    fixed, _ = chain(SHORT_CHAIN)
    changing, short_nodes = chain(SHORT_CHAIN)
    longer, long_nodes = chain(long_chain)

    def replay(calls):
        for _ in range(calls):
            fixed.launch(stream)

    def change_and_replay(calls):
        node = short_nodes[CHANGED_NODE]
        for turn in range(calls):
            node.update(config=config, kernel=kernel, args=(spares[turn % 2], total, turn))
            changing.launch(stream)

    def change(first_turn):
        for turn, node in enumerate(long_nodes, first_turn):
            node.update(config=config, kernel=kernel, args=(spares[turn % 2], total, turn))

    take_total = total_taker(cu, int(total.handle), stream.handle)
    cases = replay_case(replay, take_total) | change_cases(
        change_and_replay, change, lambda: longer.launch(stream), take_total
    )
    serve(cases, core.__version__)


def with_cupy():
    """It can replay a graph, but not change one."""
    cupy = require("cupy")
    module = cupy.RawModule(path=cubin)
    kernel = module.get_function("accumulate")
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.use()
    total = cupy.zeros(1, "uint32")
    amounts = [cupy.asarray([i + 1], "uint32") for i in range(SHORT_CHAIN)]
    stream.begin_capture()
    for amount in amounts:
        kernel((1,), (1,), (amount, total, 1))
    graph = stream.end_capture()

    def replay(calls):
        for _ in range(calls):
            graph.launch(stream)

    def take_total():
        value = int(total.get()[0])
        total.data.memset_async(0, 4, stream)
        stream.synchronize()
        return value

    serve(replay_case(replay, take_total), cupy.__version__)


{"cuda.bindings": with_bindings, "cuda.core": with_core, "CuPy": with_cupy}[peer]()
