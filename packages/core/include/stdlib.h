// NVRTC has malloc, free and abs built in.
#pragma once
#include <stddef.h>
