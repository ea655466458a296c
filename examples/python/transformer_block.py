"""Writes a block's weights, an input and PyTorch's output: transformer_block.py FILE"""

import sys
from functools import partial

import torch
from safetensors.torch import save_file

if len(sys.argv) != 2:
    sys.exit(__doc__)

tokens, width, heads, hidden = 77, 192, 6, 768
torch.manual_seed(1)
gelu = partial(torch.nn.functional.gelu, approximate="tanh")
block = torch.nn.TransformerEncoderLayer(width, heads, hidden, activation=gelu, norm_first=True)

with torch.no_grad():
    # Some begin as all 0 or all 1, which would hide a mistake in their use.
    for parameter in block.parameters():
        parameter += 0.05 * torch.randn_like(parameter)
    x = torch.randn(tokens, width)
    tensors = {**block.state_dict(), "input": x, "output": block.eval()(x)}

save_file(tensors, sys.argv[1], metadata={"heads": str(heads)})
