"""Rank 1 of 2, with CuPy's NCCL. It dies when its input ends. Usage: <id in hex>"""

import os
import sys

import cupy
from cupy.cuda import nccl

comm = nccl.NcclCommunicator(2, bytes.fromhex(sys.argv[1]), 1)
x = cupy.array([10, 20, 30], dtype=cupy.float32)
both = cupy.empty(6, dtype=cupy.float32)
comm.allGather(x.data.ptr, both.data.ptr, 3, nccl.NCCL_FLOAT32, 0)
comm.allReduce(x.data.ptr, x.data.ptr, 3, nccl.NCCL_FLOAT32, nccl.NCCL_SUM, 0)
print(x.tolist(), both.tolist(), flush=True)
sys.stdin.read()
os.kill(os.getpid(), 9)
