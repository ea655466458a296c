#!/bin/sh
set -eu

# CMake keeps the first compiler that it meets in a folder, so each compiler gets its own.
folder=build/$(printf %s "${CXX:-}" | md5sum | cut -c1-8)
# Or another compiler's addons would pass for up to date.
rm -rf prebuilds
cmake-js configure --out "$folder" --log-level warn
cmake-js compile --out "$folder" --log-level warn --parallel 2
