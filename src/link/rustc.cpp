// `cargo build -v` shows rustc's arguments, but not those that rustc gives the linker.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "formats.hpp"

namespace cudalink {
namespace {

// "static:+whole-archive=name:rename" as a linker's flags.
void add_library(Words& flags, const std::string& value, std::size_t line) {
  const auto equals = value.find('=');
  const std::string kind = equals == std::string::npos ? "" : value.substr(0, equals);
  const std::string name = split(value.substr(equals + 1), ":").back();
  flags.push_back({"--push-state", line});
  if (kind.starts_with("static")) flags.push_back({"-Bstatic", line});
  if (kind.contains("+whole-archive")) flags.push_back({"--whole-archive", line});
  flags.push_back({(kind.contains("+verbatim") ? "-l:" : "-l") + name, line});
  flags.push_back({"--pop-state", line});
}

}  // namespace

bool RustcCommands::read(const Words& words, LinkLine& link) {
  std::string crate;
  std::string suffix;
  std::string folder;
  Strings types;
  Strings used_crates;
  Words own_flags;
  Words linker_flags;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string& flag = words[i].text;
    const auto& [value, line, is_operator] = words[i + 1];
    const std::string setting = value.substr(value.find('=') + 1);
    if (flag == "--crate-name") crate = value;
    if (flag == "--crate-type") types.push_back(value);
    if (flag == "--out-dir") folder = value;
    if (flag == "--extern") used_crates.push_back(base_name(setting.substr(0, setting.rfind('.'))));
    if (flag == "-L") linker_flags.push_back({"-L" + setting, line});
    if (flag == "-l") add_library(own_flags, value, line);
    if (flag == "-C" && value.starts_with("extra-filename=")) suffix = setting;
    if (flag != "-C" || !value.starts_with("link-arg")) continue;
    // Its commas have split it into several words.
    linker_flags.push_back({setting, line});
    for (std::size_t more = i + 2; more < words.size() && !contains({"-C", "-L", "-l"}, words[more].text);
         ++more)
      linker_flags.push_back(words[more]);
  }

  const std::string library = "lib" + crate + suffix;
  std::set<std::string> from;
  if (!own_flags.empty()) from.insert(library);
  for (const std::string& used : used_crates)
    from.insert(crates_[used].reaches.begin(), crates_[used].reaches.end());
  crates_[library] = {std::move(own_flags), from};

  const bool is_library = contains(types, "cdylib") || contains(types, "dylib");
  if (!is_library && !types.empty() && !contains(types, "bin")) return false;
  for (const std::string& name : from) link.add_arguments(crates_[name].flags);
  link.add_arguments(linker_flags);
  link.record().output = join_path(folder, is_library ? library + ".so" : crate + suffix);
  link.record().build_system = BuildSystem::cargo;
  // Cargo leaves out the commands of crates that were up to date.
  link.record().is_partial = true;
  return true;
}

}  // namespace cudalink
