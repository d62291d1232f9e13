#pragma once

// Where `explain` gets its text.

#include "cudalink/explain/log_reader.hpp"

namespace cudalink {

// Feeds the reader a file, or standard input for "-". Returns the text if it is short enough to be a bare
// rule id, code or symbol. Throws if it cannot be read, is empty, or is not text.
std::string read_log(const std::string& path, LogReader& reader);

}  // namespace cudalink
