#pragma once

// What the build asked for, beside what it made.

#include "cudalink/kernels/arch_list.hpp"
#include "cudalink/kernels/coverage.hpp"
#include "cudalink/link/backends.hpp"
#include "cudalink/link/link_record.hpp"

namespace cudalink {

struct Facts;

// A library that works through its constructors, and that the process does not hold.
struct LostLibrary {
  std::string name;                // its file name, or its SONAME
  std::string path;                // empty if it was not found
  std::optional<LinkInput> input;  // where the link asked for it
  std::string cmake_target;        // set if the same build makes it
  std::string run_path;            // what the linked file would need to find it; empty if nothing

  const Layout* layout = nullptr;
  bool is_cuda_backend = false;
  Strings stands_for;       // the backends that it only exists to load
  std::string sign;         // a symbol through which it registers
  Strings members;          // of an archive: those that were left out
  std::string keep_symbol;  // Windows: a reference to this makes the linker keep it
};

// The libraries that one link left out for one cause.
struct Drop {
  enum class Kind {
    dropped,     // on the link line
    unpulled,    // archives on the link line
    unasked,     // the record shows that the link never named them
    unexplained  // no record says either way
  };

  Kind kind = Kind::dropped;
  const Load* load = nullptr;
  std::size_t linked = 0;  // the file of the load that this link made
  std::vector<LostLibrary> libraries;
  const Backend* backend = nullptr;  // for the last two kinds
  bool is_certain = true;

  std::string record;  // its file and line
  BuildSystem build_system = BuildSystem::plain;
  std::string cmake_target;
};

// An image that some kernels of a file lack. With no architecture: PTX for any.
struct MissingImage {
  DeviceImage::Kind kind = DeviceImage::Kind::sass;
  std::optional<Arch> arch;
  std::vector<std::size_t> fatbins;
  Strings kernels;  // demangled, from the first of those fatbins

  std::string name() const;  // "sm_90", "compute_90", "PTX"
};

struct ArchVerdict {
  const KernelFile* file = nullptr;
  std::vector<MissingImage> missing;
  std::map<std::string, std::uint64_t> surplus_bytes;  // by image, as stored
};

struct GateFacts {
  std::vector<Drop> drops;
  ArchList required;
  std::vector<ArchVerdict> verdicts;  // one for each file that was held to the list
};

// Reads --require-archs. Throws if it, or an option that needs it, is not valid.
ArchList required_archs(const Context& context);
// Needs the loads, kernels and backends. Adds to `unchecked`, and to the problems of the inputs.
GateFacts find_gate_facts(Context& context, Facts& facts);

}  // namespace cudalink
