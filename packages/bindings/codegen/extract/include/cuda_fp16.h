// The libraries only point to these.
#pragma once

struct __half;
struct __half2;
