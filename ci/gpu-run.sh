#!/usr/bin/env bash
# The entry point of the bundle that `npm run bundle:gpu` writes.
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
Usage: run <command> [arguments]
  test [filters]      the tests; those that need a GPU fail without one
  sanitize [filters]  the GPU tests of core, compute and math, under memcheck
  start [file.cu]     the example of `npm start`
  example [name]      a numbered example, or with no name their list
  bench               the benchmark
  node [arguments]    Node, in the unpacked project
TEXT
  exit 2
}
[[ "${1:-}" =~ ^(test|sanitize|start|example|bench|node)$ ]] || usage
command=$1
shift

bundle=$(cd "$(dirname "$0")" && pwd)
digest=$(cat "$bundle"/*.xz | sha256sum | cut -c1-16)
project=${CUDA_TS_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/cuda-ts}/gpu-bundle/$digest

if [[ ! -d $project ]]; then
  mkdir -p "$(dirname "$project")"
  partial=$(mktemp -d "$project.XXXXXX")
  mkdir "$partial/bin"
  xz -T0 -dc "$bundle/node.xz" >"$partial/bin/node"
  chmod +x "$partial/bin/node"
  for archive in tools project; do
    tar -x --no-same-owner -f "$bundle/$archive.tar.xz" -C "$partial"
  done
  # Another run may have got there first.
  mv -T "$partial" "$project" 2>/dev/null || rm -rf "$partial"
fi

export PATH=$project/bin:$PATH
case $command in
  start) exec node "$project/examples/dist/start.js" "$@" ;;
  example) exec node "$project/examples/dist/run.js" "$@" ;;
  bench) exec node "$project/bench/dist/main.js" "$@" ;;
  sanitize) exec node "$project/test/memcheck/run.mjs" "$@" ;;
  test)
    cd "$project"
    CUDA_TS_REQUIRE_GPU=${CUDA_TS_REQUIRE_GPU:-1} exec node node_modules/vitest/vitest.mjs run "$@"
    ;;
  node)
    cd "$project"
    exec node "$@"
    ;;
esac
