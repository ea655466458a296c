#pragma once

#include <initializer_list>

// Tells the test's handler of a call: where each argument is, and where to put the result.
void Record(const char* symbol, std::initializer_list<const void*> arguments, void* result);
