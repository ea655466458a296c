// With eglext.h, the EGL types in CUDA's interop prototypes, so that reading those needs no EGL
// SDK.
#pragma once

using EGLint = int;
