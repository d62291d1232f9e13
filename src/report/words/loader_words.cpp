#include "loader_words.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

// "at::cuda::warp_size" for ?warp_size@cuda@at@@YAHXZ. Templates and operators stay as they are.
std::string readable_on_windows(std::string_view symbol) {
  if (symbol.starts_with('#')) return fmt("ordinal {}", symbol.substr(1));
  const std::size_t end = symbol.find("@@");
  if (!symbol.starts_with('?') || end == std::string::npos) return demangle(symbol);
  Strings scopes = split(symbol.substr(1, end - 1), "@");
  const auto is_plain = [](const std::string& name) {
    return glob_matches("[A-Za-z_]*", name) && !name.contains('?');
  };
  if (!std::ranges::all_of(scopes, is_plain)) return std::string(symbol);
  std::ranges::reverse(scopes);
  return join(scopes, "::");
}

}  // namespace

std::string describe_find(const Candidate& file) {
  const SearchPlace& place = file.place;
  if (place.rule.empty()) return file.path + ", which is not on the search path";
  if (place.rule == found_by::path) return file.path + ", asked for by path";
  if (place.list.text().empty() || place.entry == place.list.text())
    return fmt("{}, through {}", file.path, place.describe());
  return fmt("{}, through entry \"{}\" of {}", file.path, place.entry, place.describe());
}

std::string describe_chain(const Load& load, std::size_t library) {
  Strings names;
  for (const std::size_t link : load.record().chain_to(library)) {
    if (link == load.root()) names.clear();
    names.push_back(link == load.root() ? load.input.shown : base_name(load.library(link).name));
  }
  return join(names, " -> ");
}

void add_slice_and_opener(const Load& load, const Stage& stage, Words& words) {
  const std::string& machine = load.record().machine;
  const Binary& file = *load.input.binary;
  if (file.type() == FileType::macho && file.image().slices.size() > 1 && file.image_for(machine) != nullptr)
    words.add("slice", machine == "x86_64" ? "x86_64, on an Intel Mac or under Rosetta" : machine);
  if (stage.run_time != nullptr)
    words.add("opened by", fmt("{}, with dlopen, when {} is first used", base_name(load.shown(stage.opener)),
                               stage.run_time->name));
}

std::string readable(const Load& load, std::string_view symbol) {
  return load.format() == FileType::pe ? readable_on_windows(symbol) : demangle(symbol);
}

std::string loader_error(const UnresolvedSymbols& unresolved) {
  if (!unresolved.versions.empty()) return fmt("version `{}' not found", unresolved.versions.front());
  const Import& first = *unresolved.symbols.front();
  switch (unresolved.load->format()) {
    case FileType::pe:
      if (first.name.starts_with('#'))
        return fmt("The ordinal {} could not be located (error 182, 0xC0000138)", first.name.substr(1));
      return fmt("The specified procedure could not be found (error 127, 0xC0000139): {}", first.name);
    case FileType::macho:
      if (unresolved.is_bound_to_provider) return fmt("Symbol not found: _{}", first.name);
      return fmt("symbol not found in flat namespace '_{}'", first.name);
    default:
      return fmt("undefined symbol: {}{}{}", first.name, first.version.empty() ? "" : ", version ",
                 first.version);
  }
}

}  // namespace cudalink
