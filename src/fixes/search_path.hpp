#pragma once

// Evidence and fixes for the findings that turn on where the loader looks.

#include "cudalink/diagnose/checks.hpp"

namespace cudalink {

// "/opt/lib/libx.so, through LD_LIBRARY_PATH entry /opt/lib"
std::string describe_find(const Candidate& file);
// "app -> liba.so -> libb.so"
std::string describe_chain(const Load& load, std::size_t library);
// Says who opens the stage's library, if no NEEDED entry names it.
void add_opener_evidence(const Load& load, const Stage& stage, Finding& finding);
// Says which slice of a universal file fails.
void add_slice_evidence(const Load& load, Finding& finding);
// A failure in a library that is opened late spares a program that never uses it.
Severity severity_in(const Facts& facts, const Stage& stage, bool at_load);
// A path as an argument, which no program can take for an option.
std::string path_argument(const std::string& path);
// For a POSIX shell. `separators` split the variable that the place belongs to.
Fix remove_from_variable(const SearchPlace& place, std::string_view separators);
std::string prepend_command(const Facts& facts, std::string_view variable, const std::string& path);
// The fix, unless it would put a path with a colon into a list that the loader splits at colons.
Fix unless_split(const Strings& paths, Fix fix);

// The rest is for Linux. Checks that serve every system go through platform.hpp.

// Takes the winner's entry out of its variable, tag or configuration file. Empty if no command can.
std::optional<Fix> fix_by_removing(const Facts& facts, const Shadow& shadow);
std::string preload_command(const Facts& facts, const Strings& paths);
Fix fix_by_preloading(const Facts& facts, const std::string& path);
// Removal where that cures it, and preloading the better copy in any case.
std::vector<Fix> fixes_for(const Facts& facts, const Shadow& shadow);
Fix fix_by_library_path(const Facts& facts, const std::string& folder);
// patchelf, with the flag that keeps a file's RPATH from becoming a RUNPATH.
std::string add_run_path_command(const Load& load, std::size_t owner, const std::string& run_path,
                                 bool must_be_inherited = false);
// A loaded file as an argument. With --root, the user's own spelling may name another file on this machine.
std::string file_argument(const Load& load, std::size_t library);
// Neither the C library nor its loader can be preloaded apart from the other.
bool can_be_preloaded(const std::string& path);
std::string ldconfig_command(const Facts& facts);

}  // namespace cudalink
