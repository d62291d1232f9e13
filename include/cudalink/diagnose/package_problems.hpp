#pragma once

// What can be wrong with the packages of a Python environment.

#include "cudalink/analysis/analysis.hpp"
#include "cudalink/resolve/old_libraries.hpp"
#include "cudalink/resolve/python_stack.hpp"

namespace cudalink {

// The first error that the loader would give because of such a problem. At most one member is set.
struct LoaderError {
  const MissingLibrary* library = nullptr;
  const UnresolvedSymbols* symbols = nullptr;

  explicit operator bool() const { return library != nullptr || symbols != nullptr; }
};

struct CpuOnlyFramework {
  // How the installer came to pick this build.
  enum class Origin {
    macos,
    other_maker,
    conda_pin,
    conda_choice,
    pypi_for_windows,
    cpu_index,
    no_plug_in,
    cpu_distribution,
    compiled_so
  };

  const Framework* framework = nullptr;
  Origin origin = Origin::compiled_so;
  std::string conda_pin;
  LoaderError error;  // of an extension that is a CUDA build
  bool is_required_as_it_is = false;
};

struct ExtensionWithoutKernels {
  const CpuExtension* found = nullptr;
};

// The framework's own module has gone, so there is no import to simulate.
struct FrameworkModuleLost {
  const Framework* framework = nullptr;
};

struct ReleaseHasDefect {
  const Framework* framework = nullptr;
  const FrameworkDefect* defect = nullptr;
  Version cured_in;  // the first release without any of the installed one's defects
};

// An extension was built for another build of its framework.
struct ExtensionMismatch {
  const Extension* extension = nullptr;
  LoaderError error;
  const Requirement* unmet = nullptr;
  bool has_other_cuda = false;
  bool refuses_import = false;
  // Set if the C++ ABIs differ: whether the extension has the old one.
  std::optional<bool> has_old_abi;
};

struct ModuleForOtherPython {
  const Installation* installation = nullptr;
  std::string module;
  std::string package_folder;
};

// A package has a library for each CUDA release, but none for its framework's.
struct NoVariantForCuda {
  const Framework* framework = nullptr;
  std::string forced;  // the value of the variable that overrides its choice
};

struct CompanionsMismatch {
  const Framework* framework = nullptr;
};

struct PackagesOverwritten {
  const Conflict* conflict = nullptr;
  LoaderError error;
  bool lost_cuda = false;
};

// A copy from outside hides the environment's own.
struct FrameworkHidden {
  const Framework* framework = nullptr;
  const PackageCopy* own = nullptr;
  bool is_in_user_site = false;  // otherwise it is on PYTHONPATH
  bool loses_cuda = false;
};

struct LibraryTooOld {
  const OldLibrary* old = nullptr;
  LoaderError error;
  bool is_refused = false;  // by the framework's own check
};

struct RequirementNotMet {
  const UnmetRequirement* unmet = nullptr;
  LoaderError error;
};

struct RecordedFileBroken {
  const BrokenFile* file = nullptr;
};

// A package opens a library by name, where no simulated load shows it.
struct NamedLibraryAbsent {
  const GpuPackage* package = nullptr;
  const AbsentLibrary* library = nullptr;
};

}  // namespace cudalink
