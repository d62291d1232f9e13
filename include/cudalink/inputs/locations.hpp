#pragma once

// What it takes to spell a path for the user, without a look at the disk.

#include "cudalink/base/text.hpp"

namespace cudalink {

struct Locations {
  // A wheel or zip that was read in place. Paths lead into it as into a folder.
  struct Archive {
    std::string path;
    std::string shown;  // as the user spelt it
    bool is_wheel = false;
  };

  std::string root;  // empty when the target is this machine
  std::string working_folder;
  std::vector<Archive> archives;

  std::string absolute(std::string_view path) const;
  // From the working folder, if the path lies below it. Otherwise it is absolute.
  std::string relative(std::string_view path) const;
  // Without the folder that --root names.
  std::string as_target_sees(const std::string& path) const;
};

}  // namespace cudalink
