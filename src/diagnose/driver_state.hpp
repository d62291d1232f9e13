#pragma once

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

// Whether loading and starting this machine's driver gave this error code.
inline bool driver_start_gave(const Facts& facts, int code) {
  return facts.launch.probe && facts.launch.probe->start.has_code(code);
}

// A build machine has no GPU, so lacking one is an error only where the command is about this machine.
inline Severity severity_without_gpu(const Facts& facts, Severity otherwise) {
  return facts.request.needs_gpu && !facts.target.described ? Severity::error : otherwise;
}

inline Fix fix_by_passing_gpus() {
  return {"start the container with the GPUs passed in; the host needs the NVIDIA Container Toolkit",
          "docker run --gpus all IMAGE"};
}

}  // namespace cudalink
