"""CuPy's side of transfers.ts: reads a case's name, and answers with seconds per call."""
import sys
import time

import cupy
import numpy

side = 8192
host = numpy.arange(side * side, dtype=numpy.uint32).view(numpy.float32).reshape(side, side)
back = numpy.ones_like(host)
matrix = cupy.asarray(host)
cases = {
    "transpose": lambda: cupy.ascontiguousarray(matrix.T),
    "upload": lambda: matrix.set(host),
    "download": lambda: matrix.get(out=back),
    "downloadNew": matrix.get,
}

print(cupy.__version__, flush=True)
for line in sys.stdin:
    name, calls = line.split()
    start = time.perf_counter()
    for _ in range(int(calls)):
        cases[name]()
    cupy.cuda.get_current_stream().synchronize()
    print((time.perf_counter() - start) / int(calls), flush=True)
