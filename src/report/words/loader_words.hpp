#pragma once

// Phrases about what a loader did, for Linux, Windows and macOS.

#include "cudalink/report/words.hpp"

namespace cudalink {

// "/opt/lib/libx.so, through LD_LIBRARY_PATH"
std::string describe_find(const Candidate& file);
// "app -> liba.so -> libb.so"
std::string describe_chain(const Load& load, std::size_t library);
// Says which slice of a universal file fails, and who opens the stage's library if no dependency names it.
void add_slice_and_opener(const Load& load, const Stage& stage, Words& words);

// Demangled as the load's compilers mangle.
std::string readable(const Load& load, std::string_view symbol);
// The error that the real loader prints.
std::string loader_error(const UnresolvedSymbols& unresolved);

}  // namespace cudalink
