#pragma once

// The folders that ldconfig would put in the loader's cache.

#include "cudalink/base/text.hpp"

namespace cudalink {

class FileSystem;

struct ConfiguredFolder {
  std::string folder;  // located
  std::string line;
  std::string file;
};

// The folders that /etc/ld.so.conf and its includes list. The loader never reads these: only ldconfig does.
std::vector<ConfiguredFolder> read_ld_so_conf(const FileSystem& files);

}  // namespace cudalink
