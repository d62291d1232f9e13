// The steps that with_roles is made of.
#pragma once

#include <set>

#include "cudalink/inputs/context.hpp"
#include "cudalink/resolve/roles.hpp"

namespace cudalink {

// Whether it is a file of a Python package that was found in a folder, and is still to be judged.
inline bool is_found_in_package(const Load& load) {
  return load.extension != nullptr && !load.input.was_named() && !load.role.is_set_aside;
}

// variants.cpp
bool has_numbered_siblings(const FileSystem& files, const std::string& path);
bool is_for_other_release(const Context& context, const Load& load);
// Leaves one file of each numbered set to be judged, unless several load and nothing tells them apart.
void choose_numbered_variants(Loads& loads);
void excuse_listed_variants(Context& context, Loads& loads);

// main_files.cpp
// Marks the files that a package can do without as features. Returns those that it surely needs.
std::set<const Binary*> mark_features(const Context& context, Loads& loads, Question question);

}  // namespace cudalink
