#pragma once

#include "call.h"

struct CUgraph_st {
  std::vector<CUgraphNode> nodes;
  bool destroyed = false;
};
