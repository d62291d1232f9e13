#pragma once

#include "cudalink/resolve/load.hpp"

namespace cudalink {

// The libraries of a load as a graph, with an edge for each NEEDED entry and each dlopen.
struct TreeView {
  struct Edge {
    std::size_t to;
    bool opened = false;
  };

  // With `why`, only what leads to a library of that name or stem.
  TreeView(const Load& load, const std::string& why);

  std::map<std::size_t, std::vector<Edge>> edges;
  std::set<std::size_t> targets;  // the libraries that `why` names
};

}  // namespace cudalink
