// The records that a linker writes itself. None of them quotes a path that holds a blank.

#include <algorithm>
#include <utility>

#include "cudalink/base/error.hpp"
#include "formats.hpp"

namespace cudalink {
namespace {

std::string unescape_for_make(std::string_view text) {
  return replace_all(replace_all(replace_all(std::string(text), "\\ ", " "), "\\#", "#"), "$$", "$");
}

// A blank ends a path only after the ending of a linker's input, or where `known` has such a path.
Strings split_paths(std::string_view line, const std::set<std::string>& known = {}) {
  Strings paths;
  std::string path;
  for (const std::string& piece : split(line, " \t")) {
    path += (path.empty() ? "" : " ") + piece;
    if (is_input_name(piece) || known.contains(path)) paths.push_back(std::exchange(path, ""));
  }
  return paths;
}

// "trace: libx.a(member.o)" gives "libx.a", and the older "-lx (/lib/libx.so)" gives "/lib/libx.so".
std::string_view traced_file(std::string_view line) {
  line = trim(line);
  if (line.starts_with("trace: ")) line.remove_prefix(7);
  const auto open = line.rfind('(');
  if (open == std::string_view::npos) return line;
  if (open == 0) return line.substr(1, line.find(')') - 1);
  if (!line.ends_with(')')) return line;
  return line[open - 1] == ' ' ? line.substr(open + 1, line.size() - open - 2) : line.substr(0, open);
}

bool is_map_of_other_linker(std::string_view text) {
  const std::string_view first = text.substr(0, text.find('\n'));
  return (first.contains("VMA") && first.contains("Align")) || text.contains("\nMemory map\n") ||
         first.starts_with("# Path: ");
}

}  // namespace

LinkRecords read_map(const RecordFile& file) {
  if (is_map_of_other_linker(file.text)) {
    throw Error::foreign(
        "only GNU ld's map lists the libraries that were dropped; link with -Wl,--dependency-file=FILE and "
        "give that file");
  }
  if (!file.text.starts_with("LOAD ") && !file.text.contains("\nLOAD ")) return {};
  LinkLine link(file.path, 1, file.working_folders);
  for (const auto& [text, number] : split_lines(file.text)) {
    if (text.starts_with("LOAD ")) link.add_file(std::string(trim(text.substr(5))), number);
    // OUTPUT(app elf64-x86-64)
    if (text.starts_with("OUTPUT(")) link.record().output = text.substr(7, trim(text).rfind(' ') - 7);
  }
  return link.has_inputs() ? LinkRecords{link.record()} : LinkRecords{};
}

LinkRecords read_dependency_file(const RecordFile& file) {
  std::vector<Line> rules = split_lines(file.text, '\\');
  std::erase_if(rules, [](const Line& line) { return line.text.starts_with('#'); });
  if (rules.empty()) return {};
  const std::string_view first = rules.front().text;
  const auto colon = first.find(": ");
  if (colon == std::string_view::npos || first.starts_with("trace: ") || first.contains(" -")) return {};
  // After the one real rule, each input has an empty rule of its own.
  std::set<std::string> inputs;
  for (std::size_t i = 1; i < rules.size(); ++i) {
    const std::string_view rule = trim(rules[i].text);
    if (!rule.ends_with(':')) return {};
    inputs.insert(unescape_for_make(rule.substr(0, rule.size() - 1)));
  }
  LinkLine link(file.path, rules.front().number, file.working_folders);
  link.record().output = unescape_for_make(trim(first.substr(0, colon)));
  for (const auto& [text, number] : split_lines(first.substr(colon + 1))) {
    for (const std::string& path : split_paths(unescape_for_make(text), inputs))
      link.add_file(path, rules.front().number + number - 1);
  }
  if (!link.has_inputs()) return {};
  if (link.record().objects.empty() && !inputs.empty()) {
    throw Error::foreign(
        "it lists no object file, so it is not whole. GNU ld 2.43 writes such files; link with "
        "-Wl,-Map=FILE and give that file");
  }
  return {link.record()};
}

LinkRecords read_input_list(const RecordFile& file) {
  LinkLine arguments(file.path, 1, file.working_folders);
  LinkLine trace(file.path, 1, file.working_folders);
  bool is_trace = true;
  for (const auto& [text, number] : split_lines(file.text)) {
    const std::string_view line = traced_file(text);
    // A linker's message, or a build tool's.
    if (line.contains(": ") || line.starts_with('[')) continue;
    const Strings paths = split_paths(line);
    const Words words = split_words({line, number});
    const auto is_flag = [](const Word& word) {
      return word.text.size() > 1 && (word.text.starts_with('-') || word.text.starts_with('@') ||
                                      lower_case(word.text).starts_with("/out:"));
    };
    if (std::ranges::any_of(words, is_flag) || line.find_first_of("\";,\\") != std::string_view::npos)
      is_trace = false;
    for (const std::string& path : paths) trace.add_file(path, number);
  }
  if (!is_trace) arguments.add_arguments(split_words({file.text, 1}));
  LinkLine& link = is_trace ? trace : arguments;
  // Prose that mentions a library is no list of inputs.
  const bool is_list = !link.record().objects.empty() || link.record().libraries.size() > 1;
  return is_list ? LinkRecords{link.record()} : LinkRecords{};
}

}  // namespace cudalink
