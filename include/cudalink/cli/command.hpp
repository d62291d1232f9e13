#pragma once

#include <memory>
#include <variant>

#include "cudalink/base/text.hpp"

namespace cudalink {

namespace exit_code {
inline constexpr int passed = 0;
inline constexpr int failed = 1;
inline constexpr int not_done = 2;  // wrong usage, an input that could not be read, or nothing to inspect
}  // namespace exit_code

// An option, described without the parser's types, which are slow to compile.
struct Option {
  std::string name;  // "--gpu"; without dashes, a positional argument
  std::string value_name;
  std::string help;
  // A list may be given many times. An optional is for an option whose value may be left out.
  std::variant<bool*, int*, std::string*, Strings*, std::optional<std::string>*> target;
  Strings choices;
  bool required = false;
  bool was_given = false;  // set by the parser
};

class Command {
 public:
  virtual ~Command() = default;
  // Returns the exit code. Throws on wrong usage.
  virtual int run() = 0;

  std::string name;
  std::string summary;
  Strings examples;
  std::vector<Option> options;
};

// src/cli/commands/NAME.cpp defines make_NAME_command, and the build lists them.
using MakeCommand = std::unique_ptr<Command>();
std::vector<MakeCommand*> all_commands();

int run_command_line(int argc, char** argv);

}  // namespace cudalink
