#pragma once

#include "call.h"

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
  bool destroyed = false;
};

namespace fake {

// The graph that a capturing stream is adding to.
CUgraph CapturedBy(CUstream stream);
// Adds a node, after all the others, for the work of a fake library.
void AddWork(CUgraph graph, Operation work);

}  // namespace fake
