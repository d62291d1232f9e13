#pragma once

#include "cudalink/resolve/copies.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {

// A framework's core that a scanned file loads, and what became of its CUDA half.
struct Backend {
  enum class State {
    loaded,
    not_loaded,  // it is installed, but nothing in the process needs it
    gone,        // this is a CUDA build, but the file is not there
    never_built
  };

  State state = State::loaded;
  const Load* load = nullptr;
  std::size_t core = 0;
  const Layout* layout = nullptr;  // null for a libX and libX_cuda pair that no table lists
  // not_loaded: the paths of those that are not loaded. gone: their stems.
  Strings files;
  // gone: the file that shows this to be a CUDA build. never_built: another maker's backend, if there is one.
  // not_loaded, without a layout: a symbol of the core that the backend's constructors use.
  std::string sign;
  // The run path that the scanned file would need to find `files`; empty if it finds them already.
  std::string run_path;
  // The scanned file belongs to the framework, so it is not the one to link the backend.
  bool scanned_is_part = false;
  // never_built: a CUDA build that is further along the search.
  std::optional<Shadow> hidden_cuda_build;

  std::string framework() const;
};

std::vector<Backend> find_backends(Context& context, const std::vector<Load>& loads);

}  // namespace cudalink
