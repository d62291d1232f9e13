#pragma once

// The compilers that each package of an environment would take, and what would stop it.

#include "cudalink/kernels/gpu.hpp"
#include "cudalink/machine/tool.hpp"
#include "cudalink/resolve/python_stack.hpp"

namespace cudalink {

struct CompileObstacle {
  // The comments say what `limit` holds.
  enum class Kind {
    missing,
    other_cuda,    // the framework's CUDA
    gpu_too_new,   // the first CUDA that knows the GPU
    gpu_dropped,   // the last
    past_package,  // the newest major version that the package can use
    past_driver,   // the CUDA of the GPU's driver
    host_too_new,  // the newest that nvcc accepts
    host_too_old   // the oldest
  };

  Kind kind = Kind::missing;
  Tool tool;
  Version limit;
  std::optional<Gpu> gpu;
  // Another on the machine, with which the obstacle goes.
  std::optional<Tool> better;
  // Sets that one in the tool's place, as a place of rules/compiler_users.json is written.
  std::string setting;
};

struct Toolchain {
  const CompilerUser* user = nullptr;
  const Distribution* package = nullptr;  // null for the build of an extension
  const Framework* framework = nullptr;
  std::vector<Tool> tools;
  std::vector<CompileObstacle> obstacles;
  bool knows_host_limit = false;

  const Tool* find(ToolKind kind) const;
  // Whether the tool was looked for, and its release read if one matters.
  bool has_examined(ToolKind kind) const;
};

using Toolchains = std::vector<Toolchain>;

// For an environment of Linux, or of a Windows whose drive is here.
Toolchains find_toolchains(PythonHost& host, const PythonStack& python, const std::vector<Gpu>& gpus);

}  // namespace cudalink
