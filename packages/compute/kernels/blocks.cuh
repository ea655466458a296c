// Replaces common.cuh where CUB is needed. It is one list for all, so that it is precompiled once.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/block/block_radix_rank.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "common.cuh"
#include "reducers.cuh"
