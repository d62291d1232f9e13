#pragma once

// What compiles while it runs, and which tools it takes from where.

#include <optional>

#include "cudalink/tables/rules.hpp"

namespace cudalink {

enum class ToolKind {
  nvcc,
  ptxas,
  cuda_headers,
  libdevice,
  libnvvm,
  c_compiler,
  cxx_compiler,
  python_headers,
  host_compiler  // the one that nvcc calls
};

// As the tables and the JSON spell it.
std::string_view tool_id(ToolKind kind);
// Throws if there is no such tool.
ToolKind tool_named(std::string_view id);

struct CompilerUser {
  static constexpr std::string_view table = "compiler_users";
  static CompilerUser from(const Row& row);

  std::string name;
  Strings distributions;
  Strings mentions;
  Strings unless;
  std::string framework;
  std::string purpose;
  std::vector<ToolKind> tools;
  Strings toolkits;
  bool takes_first = false;
  Strings blackwell_ptxas;
  std::string blackwell_sign;
  std::string releases;
  std::optional<Version> newest_cuda;
  bool on_windows = false;
  std::string own_compiler;

  // It stands for a build that the user might start, and for no installed package.
  bool is_extension_build() const { return distributions.empty() && mentions.empty(); }
};

}  // namespace cudalink
