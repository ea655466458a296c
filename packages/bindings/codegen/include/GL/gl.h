// The OpenGL types in CUDA's interop prototypes, so that reading those needs no OpenGL SDK.
#pragma once

using GLuint = unsigned int;
using GLenum = unsigned int;
