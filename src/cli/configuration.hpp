#pragma once

// A checked-in TOML file whose keys are a command's options.

#include <map>

#include "cudalink/base/error.hpp"
#include "cudalink/cli/command.hpp"

namespace cudalink {

// The nearest cudalink.toml from the working directory up to the top of its repository; empty if there is
// none.
std::string find_configuration();

class Configuration {
 public:
  Configuration() = default;
  // Sets the options that the command line did not. Throws, with the file and line, at what is not valid.
  Configuration(std::string path, std::vector<Option>& options);

  // If the error is about an option that this file set, it gains the file and line.
  Error with_place(const Error& error) const;

 private:
  std::string path_;
  std::map<std::string, std::size_t> lines_;  // by option
};

}  // namespace cudalink
