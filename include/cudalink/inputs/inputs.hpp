#pragma once

#include "cudalink/inputs/context.hpp"

namespace cudalink {

// A file to inspect.
struct Input {
  std::string shown;  // as the user spelt it
  std::string path;
  const Binary* binary = nullptr;
  std::string container;  // the folder or zip in which it was met; empty if it was named

  bool was_named() const { return container.empty(); }
};

struct FileProblem {
  std::string file;
  Error error;
};

struct Inputs {
  std::vector<Input> files;  // each once, however many paths lead to it
  std::vector<FileProblem> problems;
  Strings unopened_archives;  // wheels and zips inside another
};

// Where a path that the user typed leads. With --root, it may be spelt as this machine or the target sees it.
std::string locate_typed(const Context& context, const std::string& typed);
// Walks folders, wheels and zips, and passes over what in them is not a binary.
Inputs find_inputs(Context& context, const Strings& paths);

}  // namespace cudalink
