#pragma once

#include "cudalink/resolve/copies.hpp"

namespace cudalink {

// A library that the loader cannot find or cannot load.
struct Miss {
  const Load* load = nullptr;
  Stage stage;
  std::size_t index = 0;
  // Usable files of the very name, off the search path.
  Strings copies;
  // The same library under another version's name.
  Strings other_versions;
  // A usable copy that an unloadable file hides.
  std::optional<Shadow> hidden;
  // ld.so.conf lists the first copy's folder, but ldconfig has not run since.
  bool cache_is_stale = false;
  // The first copy's folder as a run path of the library that needs it.
  std::string run_path;
  // That copy needs its neighbours and has no run path of its own, so only an inherited one will do.
  bool copy_needs_its_folder = false;
  // A module's host, such as Python after `import torch`, has loaded it already.
  bool left_to_host = false;
  // It is among the scanned files, so the program that loads the requester is likely to find it.
  bool left_to_program = false;
  // Part of the C or C++ runtime of a machine that the judged system is not.
  bool is_of_other_system = false;

  const Library& library() const { return load->library(index); }
  std::size_t requester() const { return library().needed_by.value_or(load->root()); }
  std::vector<Candidate> tried() const { return load->process->candidates(library().name, requester()); }
};

std::vector<Miss> find_misses(Context& context, const std::vector<Load>& loads);
// How the file at `owner` reaches a folder: from $ORIGIN or @loader_path if the two are likely to move
// together.
std::string run_path_to(const FileSystem& files, const Library& owner, const std::string& folder);

}  // namespace cudalink
