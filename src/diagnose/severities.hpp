#pragma once

// How much a problem weighs depends on what the user asked for.

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// A program that was not said to need CUDA may be meant to run without it.
inline Severity severity_without_cuda(const Analysis& analysis) {
  return analysis.request.demands_cuda() ? Severity::error : Severity::warning;
}

// A failure in a library that is opened late spares a program that never uses it. Who scans all of
// site-packages asks what doctor does: whether its packages can use the GPU.
inline Severity severity_in(const Analysis& analysis, const Stage& stage) {
  if (stage.run_time == nullptr) return Severity::error;
  if (stage.run_time->is_doubtful) return Severity::warning;
  return analysis.site_folders.empty() ? severity_without_cuda(analysis) : Severity::error;
}

// A build machine has no GPU, so lacking one is an error only where the command is about this machine.
inline Severity severity_without_gpu(const Analysis& analysis, Severity otherwise) {
  return analysis.request.needs_gpu && !analysis.target().described ? Severity::error : otherwise;
}

}  // namespace cudalink
