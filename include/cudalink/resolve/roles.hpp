#pragma once

// Healthy installs are full of files that would not load: variants for other CUDA releases, optional
// plug-ins, libraries for other systems. Whether a file matters is decided here, and nowhere else.

#include "cudalink/resolve/load.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {

class Context;

// What the user asks about.
enum class Question {
  each_file,   // `tree`: does this very file load?
  the_files,   // `scan`: is anything wrong among these?
  environment  // `doctor`: do these packages work?
};

Loads with_roles(Context& context, Loads loads, Question question);

// Lists the files that are set aside although no other file stands in for them, so that they are not taken
// for passed.
void note_files_set_aside(const std::vector<Input>& inputs, const Loads& judged, const Loads& set_aside,
                          Unexamined& unexamined);

// Of a file for its kernels, whether it was scanned or is a library that a scanned file loads.
Role::Kind role_of_kernels(const Rules& rules, const std::string& path, bool was_scanned);
// Of a scanned file for its kernels. `load` is null for one that no loader loads.
Role role_of_scanned(const Input& input, const Load* load);
// Whether the package is installed because others require it, and none of those imports it unasked.
bool is_used_on_demand(const Extension& extension);

// Why it may not matter that this stage of the load lacks the library. `loads` are all that are judged.
Excuse excuse_for(const Context& context, const Loads& loads, const Load& load, const Stage& stage,
                  const Library& library);

}  // namespace cudalink
