"""PyTorch in the suite `math`."""

import warnings
from functools import partial

from arrays_torch import Arrays, torch
from math_cases import main

functional, products = torch.nn.functional, torch.backends.cuda.matmul
products.allow_fp16_reduced_precision_reduction = False
products.allow_bf16_reduced_precision_reduction = False
warnings.filterwarnings("ignore", "Sparse .* beta state")


def building(rows, columns, values, x):
    indices, shape = torch.stack([rows, columns]).long(), (len(x), len(x))
    return lambda: torch.sparse_coo_tensor(indices, values, shape, check_invariants=True).to_sparse_csr()


def compressed(*inputs):
    """With 32-bit indices, as the others have."""
    wide = building(*inputs)()
    offsets, columns = wide.crow_indices().int(), wide.col_indices().int()
    return torch.sparse_csr_tensor(offsets, columns, wide.values(), wide.shape, check_invariants=True)


def multiplying(a, b):
    return partial(torch.matmul, a, b)


def wide_gelu(x, weights, bias):
    transposed, wide = weights.t(), bias.float()
    return lambda: functional.gelu(torch.addmm(wide, x, transposed, out_dtype=torch.float32)).half()


class Peer(Arrays):
    missing_dtypes = []
    operations = {
        "matmul": multiplying,
        "matmulInto": lambda a, b, into: lambda: torch.matmul(a, b, out=into),
        "matmulTf32": multiplying,
        "matmulInt8": lambda a, b: partial(torch._int_mm, a, b.t()),
        "linearRelu": lambda x, weights, bias: partial(torch._addmm_activation, bias, x, weights.t()),
        "linearGelu": lambda *inputs: lambda: functional.gelu(functional.linear(*inputs)),
        "linearGeluWide": wide_gelu,
        "attention": lambda q, k: multiplying(q.permute(0, 2, 1, 3), k.permute(0, 2, 3, 1)),
        "fft": lambda x: partial(torch.fft.fft, x),
        "fftInto": lambda x, into: lambda: torch.fft.fft(x, out=into),
        "fft2": lambda x: partial(torch.fft.fft2, x),
        "rfft": lambda x: partial(torch.fft.rfft, x),
        "irfft": lambda x: partial(torch.fft.irfft, x),
        "solve": lambda a, b: partial(torch.linalg.solve, a, b),
        "cholesky": lambda a: partial(torch.linalg.cholesky, a),
        "eigh": lambda a: lambda: torch.linalg.eigh(a)[0],
        "qr": lambda a: lambda: torch.linalg.qr(a)[1],
        "svd": lambda a: lambda: torch.linalg.svd(a)[1],
        "svdPrecise": lambda a: lambda: torch.linalg.svd(a, driver="gesvd")[1],
        "sparse": lambda *inputs: multiplying(compressed(*inputs), inputs[-1]),
        "sparseTransposed": lambda *inputs: multiplying(compressed(*inputs).t(), inputs[-1]),
        "sparseBuild": building,
    }

    def settings(self, operation):
        products.allow_tf32 = operation == "matmulTf32"
        # Views of compressed tensors can fail in inference mode.
        return torch.no_grad() if operation.startswith("sparse") else torch.inference_mode()


main(Peer(), torch.__version__)
