"""PyTorch in the suite `compute`. Both rows of `filter` are its exact-length one."""

import sys

from compute_cases import main
from serve import require

torch = require("torch")


class Peer:
    def empty(self, length, dtype):
        # Zeros need a kernel, which makes the context current.
        return torch.zeros(length, dtype=getattr(torch, dtype), device="cuda")

    def address(self, array):
        return array.data_ptr()

    def contiguous(self, array):
        return array.contiguous()

    def free_unused(self):
        torch.cuda.empty_cache()

    def operations(self, arrays):
        x, y, steps, into = arrays.x, arrays.y, arrays.steps, arrays.into
        return {
            "copy": lambda: into.copy_(x),
            "map": lambda: torch.add(y, x, alpha=2, out=into),
            "addBias": lambda: torch.add(x, arrays.bias, out=into),
            "sum": steps.sum,
            "sumRows": lambda: steps.sum(1),
            "sumColumns": lambda: steps.sum(0),
            "argmax": x.argmax,
            "scan": lambda: steps.cumsum(-1),
            "scanColumns": lambda: steps.cumsum(0),
            "sort": lambda: x.sort().values,
            "argsort": lambda: x.argsort(stable=True),
            "filterPadded": lambda: x.masked_select(x > 0),
            "filter": lambda: x.masked_select(x > 0),
            # Unlike bincount, this does not first wait to learn the range.
            "bincount": lambda: arrays.bytes.histc(256, 0, 256),
            "topk": lambda: x.topk(10).values,
            "normal": into.normal_,
        }


if not torch.cuda.is_available():
    print("null", flush=True)
    sys.exit()
with torch.inference_mode():
    main(Peer(), torch.__version__)
