// NVRTC has memcpy and memset built in, which is all of this header that a GPU has.
#pragma once
#include <stddef.h>
