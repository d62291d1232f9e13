#pragma once

#include <cstddef>
#include <string>

namespace cudalink {

struct RunTimeLibrary;

// A step of a simulated process that matters to the file that is judged.
struct Stage {
  std::size_t step = 0;
  // Set for a library that is opened only when it is first used.
  const RunTimeLibrary* run_time = nullptr;
  std::size_t opener = 0;
};

// A library that a package loads before the module that needs it, and that lacks a library of its own.
struct FailedPreload {
  std::string name;  // by which the module asks for it
  Stage stage;
};

}  // namespace cudalink
