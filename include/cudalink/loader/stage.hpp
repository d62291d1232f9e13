#pragma once

#include <cstddef>

namespace cudalink {

struct RunTimeLibrary;

// A step of a simulated process that matters to the file that is judged.
struct Stage {
  std::size_t step = 0;
  // Set for a library that is opened only when it is first used.
  const RunTimeLibrary* run_time = nullptr;
  std::size_t opener = 0;
};

}  // namespace cudalink
