#pragma once

#include "cudalink/link/link_record.hpp"

namespace cudalink {

// A link command, build log, response file, dependency file, trace, GNU ld map or Ninja file. Throws if it
// cannot be read or holds no link.
std::vector<LinkRecord> read_link_records(const std::string& path);
// Every link.txt and build.ninja below a folder. Throws if they hold no link.
std::vector<LinkRecord> read_build_folder(const std::string& folder);

}  // namespace cudalink
