"""CuPy in the suite `math`. Its product of int8 is int8, so it has no such row."""

from contextlib import contextmanager
from functools import partial

from arrays_cupy import Arrays, cupy
from math_cases import main

import cupyx.scipy.sparse
from cupy._core import _routines_linalg as products

try:
    # This teaches NumPy, and so CuPy, the name "bfloat16".
    import ml_dtypes
except ModuleNotFoundError:
    ml_dtypes = None


def linear(name, activation):
    code = f"float v = static_cast<float>(y) + static_cast<float>(bias); z = static_cast<T>({activation})"
    finish = cupy.ElementwiseKernel("T y, T bias", "T z", code, name)

    def prepare(x, weights, bias):
        transposed = weights.T
        return lambda: finish(x @ transposed, bias)

    return prepare


def build(rows, columns, values, x):
    return cupyx.scipy.sparse.coo_matrix((values, (rows, columns)), shape=(len(x), len(x))).tocsr()


def multiplying(a, b):
    return lambda: a @ b


class Peer(Arrays):
    missing_dtypes = [] if ml_dtypes else ["bfloat16"]
    operations = {
        "matmul": multiplying,
        "matmulInto": lambda a, b, into: lambda: cupy.matmul(a, b, out=into),
        "matmulTf32": multiplying,
        "linearRelu": linear("bias_relu", "fmaxf(v, 0.f)"),
        "linearGelu": linear("bias_gelu", "0.5f * v * (1 + erff(v * 0.70710678f))"),
        "attention": lambda q, k: multiplying(q.transpose(0, 2, 1, 3), k.transpose(0, 2, 3, 1)),
        "fft": lambda x: partial(cupy.fft.fft, x),
        # It has no `out`.
        "fftInto": lambda x, into: partial(cupy.fft.fft, x),
        "fft2": lambda x: partial(cupy.fft.fft2, x),
        "rfft": lambda x: partial(cupy.fft.rfft, x),
        "irfft": lambda x: partial(cupy.fft.irfft, x),
        "solve": lambda a, b: partial(cupy.linalg.solve, a, b),
        "cholesky": lambda a: partial(cupy.linalg.cholesky, a),
        "eigh": lambda a: lambda: cupy.linalg.eigh(a)[0],
        "qr": lambda a: lambda: cupy.linalg.qr(a)[1],
        "svd": lambda a: lambda: cupy.linalg.svd(a)[1],
        "sparse": lambda *inputs: multiplying(build(*inputs), inputs[-1]),
        "sparseTransposed": lambda *inputs: multiplying(build(*inputs).T, inputs[-1]),
        "sparseBuild": lambda *inputs: partial(build, *inputs),
    }

    @contextmanager
    def settings(self, operation):
        # The public switch, CUPY_TF32, holds for a whole process.
        kind = products.COMPUTE_TYPE_TF32 if operation == "matmulTf32" else products.COMPUTE_TYPE_DEFAULT
        products.set_compute_type(cupy.float32, kind)
        with cupyx.errstate(linalg="raise"):
            yield


main(Peer(), cupy.__version__)
