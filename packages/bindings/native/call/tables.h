// All that the generated tables are made of.
#pragma once

#include "call/host_memory.h"
#include "call/host_scalar.h"
#include "call/option_values.h"
#include "call/output_arrays.h"
#include "types/callback.h"
#include "types/code.h"
#include "types/kernel_arguments.h"
#include "types/record.h"
#include "types/sync_callback.h"
