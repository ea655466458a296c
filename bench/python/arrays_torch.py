"""PyTorch's arrays, for the suites `compute` and `math`."""

import sys

from serve import require

torch = require("torch")
if not torch.cuda.is_available():
    print("null", flush=True)
    sys.exit()


class Arrays:
    def empty(self, shape, dtype):
        # Zeros need a kernel, which makes the context current.
        return torch.zeros(shape, dtype=getattr(torch, dtype), device="cuda")

    def address(self, array):
        return array.data_ptr()

    def contiguous(self, array):
        return array.contiguous()

    def free_unused(self):
        torch.cuda.empty_cache()
