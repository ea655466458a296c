"""The cases of the suites `calls` and `transfers`, for whichever library does the work.

A peer's methods whose first parameter is `calls` hold the timed loops. The rest are untimed.
"""

import sys
from functools import partial

from serve import require, serve, timed

numpy = require("numpy")

SIZE = 256
SIDE = 8192
REQUEST_SIZE = 1024
ONE_AS_FLOAT = 0x3F800000


def launch_cases(peer):
    def filled(first):
        memory = peer.allocate(SIZE)
        peer.help("fill", memory, SIZE, first)
        return memory

    def case(work):
        return timed(work, lambda calls: peer.count())

    def repeated(name, *args):
        return case(partial(peer.launch, launch=peer.prepare(name, 1, args)))

    x, y, k = filled(ONE_AS_FLOAT), filled(0), filled(1)
    saxpy = (numpy.float32(2), x, y, numpy.uint64(SIZE))
    families = [
        ("scale", 1, saxpy),
        ("offset", 2, (k, numpy.int32(-7))),
        ("blend", 1, (numpy.float64(1.5), numpy.float64(0.5), x)),
        ("pick", 3, (k, numpy.uint8(3), numpy.int64(2**40), numpy.bool_(True))),
    ]
    mixed = [peer.prepare(f"{name}{n}", *rest) for n in range(8) for name, *rest in families]
    return {
        "launchMixed": case(partial(peer.launch_in_turn, launches=mixed)),
        "launchNothing": repeated("nothing"),
        "launchSaxpy": repeated("saxpy", *saxpy),
        "launchPointers": repeated("pointers", *(filled(ONE_AS_FLOAT) for _ in range(16))),
        "launchInts": repeated("ints", *map(numpy.int32, range(512))),
        "launchAndWait": case(partial(peer.launch_and_wait, launch=peer.prepare("saxpy", 1, saxpy))),
    }


def call_cases(peer):
    def is_followed(calls):
        peer.help("late")
        peer.record(1)
        return calls * peer.count(after_event=True)

    def is_usable(calls):
        memory = peer.allocate(SIZE)
        peer.help("fill", memory, SIZE, 7)
        peer.help("check", memory, SIZE, 7)
        return calls * peer.count()

    cases = {
        **launch_cases(peer),
        "record": timed(peer.record, is_followed),
        "allocate": timed(peer.allocate_and_free, is_usable),
    }
    if hasattr(peer, "allocate_arrays"):
        cases["allocateArray"] = timed(peer.allocate_arrays, is_usable)
    return cases | getattr(peer, "raw_cases", dict)()


def counts_from(values, first):
    expected = numpy.arange(first, first + len(values), 251)
    return numpy.array_equal(values[::251], expected) and values[-1] == first + len(values) - 1


def transfer_cases(peer, sizes):
    host = numpy.arange(max(sizes), dtype=numpy.uint32)
    back = numpy.zeros_like(host)
    stamp = 0

    def stamped(data, size, work, confirm):
        """Before each batch the device gets values that no earlier one can have left anywhere."""

        def batch(calls):
            nonlocal stamp
            stamp += 1
            peer.help("fill", data, size, stamp)
            peer.count()
            return timed(work, confirm)(calls)

        return batch

    def copies(size):
        data, source, target = peer.allocate(size), host[:size], back[:size]

        def arrived(calls):
            peer.help("check", data, size, 0)
            return calls * peer.count()

        upload = partial(peer.upload, source=source, data=data)
        download = partial(peer.download, data=data, target=target)
        return {
            f"upload{4 * size}": stamped(data, size, upload, arrived),
            f"download{4 * size}": stamped(data, size, download, lambda calls: calls * counts_from(target, stamp)),
        }

    def requests(calls):
        inputs = list(host[: calls * REQUEST_SIZE].reshape(calls, REQUEST_SIZE))
        answers = []
        return timed(
            lambda _: answers.extend(peer.answer(inputs)),
            lambda _: sum(counts_from(each, i * REQUEST_SIZE + 1) for i, each in enumerate(answers)),
        )(calls)

    cases = {name: case for size in sizes for name, case in copies(size).items()}
    if hasattr(peer, "transpose"):
        matrix, result = (peer.allocate(SIDE * SIDE).reshape(SIDE, SIDE) for _ in range(2))

        def is_transposed(calls):
            peer.help("checkTransposed", result, SIDE, stamp)
            return calls * peer.count()

        transpose = partial(peer.transpose, matrix=matrix, result=result)
        cases["transpose"] = stamped(matrix, SIDE * SIDE, transpose, is_transposed)
    return cases | {"requests": requests}


def main(make_peer, version):
    """Usage: <suite> <cubin> <bytes>…"""
    suite, cubin, *byte_lengths = sys.argv[1:]
    peer = make_peer(cubin)
    sizes = [int(each) // 4 for each in byte_lengths]
    serve(call_cases(peer) if suite == "calls" else transfer_cases(peer, sizes), version)
