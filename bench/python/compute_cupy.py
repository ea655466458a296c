"""CuPy in the suite `compute`. It has no filter that leaves its count on the device."""

import random

from arrays_cupy import Arrays, cupy
from compute_cases import main

K = 10


def elementwise(name, expression):
    return cupy.ElementwiseKernel("float32 x, float32 y, float32 a", "float32 z", f"z = {expression}", name)


def topk(x):
    """Only the K that a partition picks out are sorted."""
    negated = -x
    indices = cupy.argpartition(negated, K - 1)[:, :K]
    order = cupy.argsort(cupy.take_along_axis(negated, indices, -1))
    return cupy.take_along_axis(x, cupy.take_along_axis(indices, order, -1), -1)


class Peer(Arrays):
    saxpy = elementwise("saxpy", "a * x + y")
    # Eight times as fast as the functions of cupy.random.
    generator = cupy.random.default_rng(1)

    def operations(self, arrays):
        x, y, steps, into = arrays.x, arrays.y, arrays.steps, arrays.into
        saxpy, a = self.saxpy, cupy.float32(2)

        def copy():
            cupy.copyto(into, x)
            return into

        def new_operator():
            # No cache has seen this limit, and no element reaches it.
            return elementwise("limited", f"x > {2 + random.random()} ? 0 : a * x + y")(x, y, a, into)

        return {
            "copy": copy,
            "map": lambda: saxpy(x, y, a, into),
            "addBias": lambda: cupy.add(x, arrays.bias, into),
            "sum": steps.sum,
            "sumRows": lambda: steps.sum(1),
            "sumColumns": lambda: steps.sum(0),
            "argmax": x.argmax,
            # With no axis, it calls CUB.
            "scan": steps.cumsum if steps.ndim == 1 else lambda: steps.cumsum(1),
            "scanColumns": lambda: steps.cumsum(0),
            "sort": lambda: cupy.sort(x),
            "argsort": x.argsort,
            "filterPadded": lambda: x[x > 0],
            "filter": lambda: x[x > 0],
            "bincount": lambda: cupy.bincount(arrays.bytes, minlength=256),
            "topk": lambda: topk(x),
            "normal": lambda: self.generator.standard_normal(x.shape, cupy.float32, out=into),
            "newOperator": new_operator,
        }


main(Peer(), cupy.__version__)
