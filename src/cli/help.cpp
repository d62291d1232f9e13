// Lays out --help, which CLI11's own formatter would not fit to the page or give examples.

#include "help.hpp"

#include <algorithm>

#include "cudalink/report/wrap.hpp"

namespace cudalink {
namespace {

constexpr std::size_t option_column = 26;
constexpr std::size_t command_column = 15;

// A name too long for its column gets a line of its own.
std::string entry(const std::string& name, std::string_view help, std::size_t column) {
  const std::string lead = "  " + name;
  return lead.size() + 2 > column ? lead + "\n" + wrapped(help, std::string(column, ' '))
                                  : wrapped(help, fmt("{:<{}}", lead, column));
}

std::string spelling(const Option& option) {
  const std::string value = option.choices.empty() ? option.value_name : join(option.choices, "|");
  if (option.name.starts_with('-')) return value.empty() ? option.name : option.name + " " + value;
  return std::holds_alternative<Strings*>(option.target) ? value + "..." : value;
}

// A long one is continued before an option, as a shell allows.
std::string example_text(std::string example) {
  std::string text;
  example.insert(0, "  ");
  while (example.size() > page_width) {
    const auto cut = example.rfind(" --", page_width - 2);
    if (cut == std::string::npos || trim(example.substr(0, cut)).empty()) break;
    text += example.substr(0, cut) + " \\\n";
    example = "     " + example.substr(cut);
  }
  return text + example + "\n";
}

}  // namespace

std::string program_help(const Commands& commands) {
  std::string text =
      "Tells why CUDA binaries will not load or run, and how to fix it.\n\n"
      "Usage: cudalink COMMAND [OPTIONS]\n\nCommands:\n";
  for (const auto& command : commands) text += entry(command->name, command->summary, command_column);
  return text + "\nOptions:\n" +
         entry("-h, --help", "Print this help; after a command, print its options", command_column) +
         entry("--version", "Print the version", command_column) +
         "\nExamples:\n"
         "  cudalink doctor\n"
         "  cudalink scan ./libtorch*.so\n"
         "  cudalink explain \"Torch not compiled with CUDA enabled\"\n";
}

std::string command_help(const Command& command) {
  std::string usage = "Usage: cudalink " + command.name;
  std::string arguments;
  std::string options;
  for (const Option& option : command.options) {
    const bool is_named = option.name.starts_with('-');
    (is_named ? options : arguments) += entry(spelling(option), option.help, option_column);
    if (!is_named) usage += option.required ? " " + spelling(option) : " [" + spelling(option) + "]";
  }
  std::string text = wrapped(command.summary, "") + "\n" + usage + (options.empty() ? "\n" : " [OPTIONS]\n");
  if (!arguments.empty()) text += "\nArguments:\n" + arguments;
  text += "\nOptions:\n" + options + entry("-h, --help", "Print this help", option_column) + "\nExamples:\n";
  for (const std::string& example : command.examples) text += example_text(example);
  return text;
}

}  // namespace cudalink
