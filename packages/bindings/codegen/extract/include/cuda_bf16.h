// The libraries only point to these.
#pragma once

struct __nv_bfloat16;
