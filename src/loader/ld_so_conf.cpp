// Lists the folders that /etc/ld.so.conf and its includes name. The loader sees them only through the cache,
// so a library there is not found until ldconfig has run.

#include "cudalink/loader/ld_so_conf.hpp"

#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {

std::vector<ConfiguredFolder> read_ld_so_conf(const FileSystem& files) {
  std::vector<ConfiguredFolder> folders;
  Strings pending{files.locate("/etc/ld.so.conf")};
  Strings read;
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const std::string file = pending[i];
    if (contains(read, files.real_path(file))) continue;
    read.push_back(files.real_path(file));
    for (const std::string& written : split(files.read_text(file).value_or(""), "\n")) {
      const std::string line(trim(written.substr(0, written.find('#'))));
      if (line.starts_with('/')) folders.push_back({files.locate(line), written, file});
      if (!line.starts_with("include")) continue;
      for (const std::string& pattern : split_items(line.substr(7), " \t")) {
        const std::string path =
            pattern.starts_with('/') ? files.locate(pattern) : join_path(folder_of(file), pattern);
        for (const std::string& name : files.names_in(folder_of(path))) {
          if (glob_matches(base_name(path), name)) pending.push_back(join_path(folder_of(path), name));
        }
      }
    }
  }
  return folders;
}

}  // namespace cudalink
