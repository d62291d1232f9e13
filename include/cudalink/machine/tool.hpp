#pragma once

// A compiler, or a file that one needs.

#include "cudalink/base/version.hpp"
#include "cudalink/tables/compiler_users.hpp"

namespace cudalink {

struct Tool {
  enum class Family { gcc, clang, msvc };

  ToolKind kind = ToolKind::nvcc;
  std::string path;                // empty if it was not found
  std::string toolkit;             // the folder above bin, for one of NVIDIA's
  std::string variable;            // the one that chose it, or that led nowhere
  Strings tried;                   // if it was not found
  std::optional<Version> version;  // the major of GCC and Clang, and major.minor of the rest
  Family family = Family::gcc;     // of a C or C++ compiler

  bool is_found() const { return !path.empty(); }
};

// The releases of a host compiler that a toolkit accepts.
struct HostRange {
  Version oldest;
  Version newest;

  bool accepts(const Tool& host) const { return host.version >= oldest && host.version <= newest; }
};

}  // namespace cudalink
