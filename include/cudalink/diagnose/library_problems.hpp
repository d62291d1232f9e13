#pragma once

// What can be wrong with finding and loading libraries.

#include "cudalink/analysis/analysis.hpp"
#include "cudalink/tables/system_libraries.hpp"

namespace cudalink {

struct LibraryNotFound {
  enum class Situation {
    imported_by_host,
    found_by_program,
    other_system,     // the file is for a machine whose C runtime this system lacks
    no_interpreter,   // the missing library is the loader itself
    system_package,   // a package of Windows or macOS provides it
    off_search_path,  // a copy lies near
    other_version,    // only another major version lies near
    framework_part,
    absent
  };

  const MissingLibrary* missing = nullptr;
  Situation situation = Situation::absent;
  const SystemLibrary* package = nullptr;
  // Set if the framework's own import is what lacks the library.
  const Framework* framework = nullptr;
  // Libraries with the same number are cured by one step. A framework's finding may hold several such groups.
  std::size_t group = 0;
};

// A framework's CUDA build lacks its backend, although nothing asks the loader for it.
struct BackendFileGone {
  const Backend* backend = nullptr;
};

struct LibraryUnloadable {
  const MissingLibrary* missing = nullptr;
};

struct ExecutableStackRefused {
  const Load* load = nullptr;
  std::size_t library = 0;
};

// A library of Windows or macOS that is not here, and that the real machine may well have.
struct LibraryElsewhere {
  const Load* load = nullptr;
  std::size_t library = 0;
};

struct DelayedLibraryMissing {
  const Load* load = nullptr;
  std::size_t library = 0;
};

// Windows promises no order between two copies.
struct AmbiguousLibrary {
  const Library* library = nullptr;
};

struct ReleasesMixed {
  const MixedRelease* mixed = nullptr;
};

struct DamagedFile {
  const FileProblem* problem = nullptr;
};

}  // namespace cudalink
