#pragma once

using EGLImageKHR = void*;
using EGLStreamKHR = void*;
using EGLSyncKHR = void*;
