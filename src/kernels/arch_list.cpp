// Reads a list of architectures as PyTorch, CMake or nvcc would spell it: 8.6+PTX, 86-real, sm_86, Ampere.

#include "cudalink/kernels/arch_list.hpp"

#include <algorithm>

#include "cudalink/base/error.hpp"

namespace cudalink {
namespace {

struct ArchName {
  static constexpr std::string_view table = "arch_names";
  static ArchName from(const Row& row) { return {row.text("name"), row.list("archs")}; }

  std::string name;
  Strings archs;
};

bool take_ending(std::string& text, std::string_view ending) {
  if (!text.ends_with(ending)) return false;
  text.resize(text.size() - ending.size());
  return true;
}

// "9.0a", "90a" and "sm90a"
std::optional<Arch> parse_number(std::string text) {
  if (text.starts_with("sm") && !text.starts_with("sm_")) text.erase(0, 2);
  const auto dot = text.find('.');
  if (dot == std::string::npos) return Arch::parse(text);
  const auto arch = Arch::parse(std::string(text).erase(dot, 1));
  return arch && text.ends_with(arch->dotted()) ? arch : std::nullopt;
}

bool add_number(ArchList& list, std::string item) {
  const bool with_ptx = take_ending(item, "+ptx");
  const bool only_sass = take_ending(item, "-real");
  const bool only_ptx = take_ending(item, "-virtual") || item.starts_with("compute_");
  const auto arch = parse_number(item);
  if (!arch || (only_sass && only_ptx)) return false;
  if (!only_ptx) list.sass.insert(*arch);
  if (only_ptx || with_ptx) list.ptx.insert(*arch);
  if (!only_sass) list.optional_ptx.insert(*arch);
  return true;
}

void add_item(ArchList& list, const std::string& written, const Rules& rules) {
  std::string item = lower_case(written);
  if (add_number(list, item)) return;
  if (contains({"all", "all-major", "native", "auto", "common"}, item)) {
    throw Error::of_option("--require-archs",
                           fmt(": what \"{}\" means depends on the machine that builds; list the "
                               "architectures, such as 80,90",
                               written));
  }
  const bool with_ptx = take_ending(item, "+ptx");
  Strings names;
  for (const ArchName& known : rules.all<ArchName>()) {
    names.push_back(known.name);
    if (lower_case(known.name) != item) continue;
    for (const std::string& arch : known.archs) {
      if (!add_number(list, lower_case(arch)))
        throw Error::usage(fmt("the table arch_names: \"{}\" is not an architecture", arch));
    }
    if (with_ptx && !known.archs.empty()) add_number(list, lower_case(known.archs.back()) + "+ptx");
    return;
  }
  const Strings similar = similar_words(item, names);
  throw Error::of_option("--require-archs",
                         fmt(": \"{}\" is not an architecture; {}", written,
                             similar.empty() ? "write one as 8.6, 8.6+PTX, 86-real, 86-virtual, sm_86 or 90a"
                                             : fmt("did you mean {}?", similar.front())));
}

}  // namespace

ArchList parse_arch_list(std::string_view text, const Rules& rules) {
  // A list is often pasted from a file or from Python, with its quotes and brackets.
  Strings items;
  for (const std::string& item :
       split_items(replace_all(std::string(text), "\xef\xbb\xbf", ""), ",; \t\r\n\"'[]")) {
    if (!items.empty() && (item.starts_with('+') || items.back().ends_with('+'))) {
      items.back() += item;
    } else {
      items.push_back(item);
    }
  }
  if (items.empty())
    throw Error::of_option("--require-archs", ": the list is empty; name some, such as 80,90");
  ArchList list;
  for (const std::string& item : items) add_item(list, item, rules);
  return list;
}

}  // namespace cudalink
