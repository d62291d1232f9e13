#pragma once

namespace cudalink {

// How much a file matters to the program or package that it belongs to. resolve/roles.hpp decides it.
struct Role {
  enum class Kind {
    essential,
    feature,   // the package works without it, but loses something
    variant,   // one of a set, of which the package needs only one
    optional,  // the package works without it
    data       // nothing on this system would load it
  };

  enum class Evidence {
    none,
    for_another_system,
    for_another_python,     // in a package that is meant for this one
    for_other_cuda,         // its package picks the sibling that is named for the installed CUDA
    no_variant_loads,       // it stands for its set, of which it comes nearest to loading
    unused_by_packages,     // it is one of NVIDIA's, and none of the scanned packages loads it
    imported_on_demand,     // it has nothing to do with CUDA, and no import of it stands at the top level
    listed_as_optional,     // by the package's table row
    for_absent_framework,   // its package does not require that, and has other files
    unused_by_import,       // its framework is imported without it
    lacks_nothing_of_cuda,  // it is no module, or has numbered siblings, and lacks only other libraries
    for_other_release,      // its name is that of another release of its framework
    listed_as_variant,      // by the table of libraries
    sibling_loads,          // another variant of its set does
    loaded_by_sibling       // it fails alone, and loads as a part of another file of its wheel
  };

  Kind kind = Kind::essential;
  Evidence evidence = Evidence::none;
  // The file is not judged on its own.
  bool is_set_aside = false;

  // Its failure to load is no fault, as the package takes another variant.
  bool is_spare_variant() const { return evidence == Evidence::sibling_loads; }
};

// Why a missing library need not be a fault.
enum class Excuse {
  none,
  imported_by_host,  // the module's host has loaded it already, as Python has after importing a framework
  found_by_program,  // it is among the scanned files, so the program that loads its user is likely to find it
  optional_file      // only a file that its package can do without needs it
};

}  // namespace cudalink
