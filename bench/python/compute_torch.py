"""PyTorch in the suite `compute`. Both rows of `filter` are its exact-length one."""

from arrays_torch import Arrays, torch
from compute_cases import main


class Peer(Arrays):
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


with torch.inference_mode():
    main(Peer(), torch.__version__)
