#pragma once

// All that one run finds out. It is plain data that nothing changes afterwards, and none of it can read a
// file.

#include "cudalink/base/environment.hpp"
#include "cudalink/inputs/image_history.hpp"
#include "cudalink/inputs/image_start.hpp"
#include "cudalink/inputs/locations.hpp"
#include "cudalink/inputs/request.hpp"
#include "cudalink/kernels/lowest_driver.hpp"
#include "cudalink/kernels/required_archs.hpp"
#include "cudalink/kernels/served_gpus.hpp"
#include "cudalink/link/build_trees.hpp"
#include "cudalink/link/cached_toolkits.hpp"
#include "cudalink/link/dropped_libraries.hpp"
#include "cudalink/machine/driver_stack.hpp"
#include "cudalink/machine/launch.hpp"
#include "cudalink/machine/target.hpp"
#include "cudalink/machine/toolchains.hpp"
#include "cudalink/resolve/executable_stacks.hpp"
#include "cudalink/resolve/mixed_releases.hpp"
#include "cudalink/resolve/old_libraries.hpp"
#include "cudalink/resolve/portability.hpp"
#include "cudalink/resolve/python_stack.hpp"
#include "cudalink/resolve/unresolved_symbols.hpp"

namespace cudalink {

// What the loaders could not do.
struct Resolution {
  std::vector<MissingLibrary> missing_libraries;
  std::vector<UnresolvedSymbols> unresolved_symbols;
  std::vector<MixedRelease> mixed_releases;
  std::vector<ExecutableStack> executable_stacks;
  std::vector<OldLibrary> old_libraries;
};

// The GPUs and driver, as the options describe them and this machine shows them.
struct Machine {
  DriverStack driver_stack;
  Launch launch;
  Target target;
};

// The kernels, and how they fare on the target.
struct KernelFit {
  Kernels kernels;
  CoverageTable coverage;
  std::vector<LowestDriver> lowest_drivers;  // for each GPU; none without kernels or a CUDA runtime
  std::vector<OwnLoad> own_fatbins;
  // Only for a scan without any GPU to judge for: what would do, and what the first few files are built for.
  std::vector<ServedGpu> served;
  std::vector<std::pair<std::size_t, BuiltFor>> built_for;

  const std::vector<Coverage>& coverage_of(const KernelFile& file) const {
    return coverage[kernels.index_of(file)];
  }
};

// An optional member is empty if the command did not look, which is not the same as finding nothing. Results
// point to the loads and to each other, so an analysis is handed out only behind a pointer to const.
struct Analysis {
  const Request& request;
  const Rules& rules;
  const Toolkits& toolkits;
  const Environment& variables;
  // To change such a file in place would change an installer's cache, and other environments.
  const Strings& hard_linked;

  Locations locations;
  std::vector<Input> inputs;
  Strings site_folders;  // the scanned folders that hold all of an environment's packages
  Loads loads;
  Loads set_aside;  // their roles say why they are not judged
  Resolution resolution;
  std::optional<Machine> machine;
  std::optional<NodeIdentity> this_node;  // for `probe`
  std::optional<KernelFit> fit;
  std::optional<Links> links;
  std::optional<RequiredArchs> required_archs;
  std::map<const Binary*, BuildTree> build_trees;
  std::vector<OtherToolkit> other_toolkits;
  std::optional<PythonStack> python;
  Portability portability;
  std::optional<ImageHistory> image;  // if the root is one
  std::optional<ImageStart> start;    // for a scan of all of it
  Toolchains toolchains;
  bool has_examined_compilers = false;
  std::map<std::string, std::string> owners;  // by file, its installed package
  Strings linux_distributions;                // this system's, and those that it is like
  Unexamined unexamined;

  // Keeps the tables, parsed files and environments alive that the above refer to.
  std::shared_ptr<const void> workspace;

  // For code that also serves `tree`, where no GPU, driver or launch is known.
  const Machine& known_machine() const;
  const Target& target() const { return known_machine().target; }

  bool would_load(const Load& load) const {
    return cudalink::would_load(load, resolution.unresolved_symbols);
  }
  // A file that a finding names, as the root spells it.
  std::string path_in_root(const std::string& file) const;
  // The scanned files and the libraries that they load.
  std::size_t file_count() const;
  // A named file could not be read, or nothing was inspected.
  bool is_incomplete() const;
};

}  // namespace cudalink
