"""CuPy's arrays, for the suites `compute` and `math`."""

from serve import require

cupy = require("cupy")


class Arrays:
    def empty(self, shape, dtype):
        return cupy.empty(shape, dtype)

    def address(self, array):
        return array.data.ptr

    def contiguous(self, array):
        return cupy.ascontiguousarray(array)

    def free_unused(self):
        cupy.get_default_memory_pool().free_all_blocks()
