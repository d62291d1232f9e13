#include "search_path.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"

namespace cudalink {
namespace {

std::string list_without(const SearchPlace& place, std::string_view separators) {
  Strings entries = split(place.list.text(), separators);
  std::erase(entries, place.entry);
  return join(entries, ":");
}

Fix remove_from_tag(const SearchPlace& place) {
  const std::string rest = list_without(place, ":");
  const std::string action =
      rest.empty()
          ? "--remove-rpath"
          : fmt("{}--set-rpath {}", place.rule == found_by::rpath ? "--force-rpath " : "", shell_quote(rest));
  return {fmt("take {} out of the {}", place.entry, place.describe()),
          fmt("patchelf {} {}", action, path_argument(place.owner))};
}

Fix remove_from_cache(const Facts& facts, const ConfiguredFolder& configured) {
  const std::string file = path_argument(configured.file);
  return {fmt("as root, take {} out of {} and rebuild the loader's cache", trim(configured.line),
              configured.file),
          fmt("kept=$(grep -vxF -e {} {}); printf '%s\\n' \"$kept\" > {} && {}", shell_quote(configured.line),
              file, file, ldconfig_command(facts))};
}

}  // namespace

std::string path_argument(const std::string& path) {
  return shell_quote(path.starts_with('-') ? "./" + path : path);
}

Fix remove_from_variable(const SearchPlace& place, std::string_view separators) {
  const std::string rest = list_without(place, separators);
  const std::string entry =
      place.entry.empty() ? "the empty entry, which means the working directory," : place.entry;
  return {fmt("take {} out of {}", entry, place.rule),
          rest.empty() ? fmt("unset {}", place.rule) : fmt("export {}={}", place.rule, shell_quote(rest))};
}

std::string prepend_command(const Facts& facts, std::string_view variable, const std::string& path) {
  return fmt("export {0}={1}\"${{{0}:+:${0}}}\"", variable,
             shell_quote(facts.context.files->as_target_sees(path)));
}

Fix unless_split(const Strings& paths, Fix fix) {
  const auto split = std::ranges::find_if(paths, [](const std::string& path) { return path.contains(':'); });
  if (split == paths.end()) return fix;
  return {fmt("take the colon out of the name {}, since the loader splits there; then {}", *split,
              fix.description)};
}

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

void add_opener_evidence(const Load& load, const Stage& stage, Finding& finding) {
  if (stage.run_time == nullptr) return;
  finding.evidence.push_back({"opened by", fmt("{}, with dlopen, when {} is first used",
                                               base_name(load.shown(stage.opener)), stage.run_time->name)});
}

void add_slice_evidence(const Load& load, Finding& finding) {
  const std::string& machine = load.record().machine;
  const Binary& file = *load.input.binary;
  if (file.type() != FileType::macho || file.image().slices.size() < 2 || file.image_for(machine) == nullptr)
    return;
  finding.evidence.push_back(
      {"slice", machine == "x86_64" ? "x86_64, on an Intel Mac or under Rosetta" : machine});
}

Severity severity_in(const Facts& facts, const Stage& stage, bool at_load) {
  return at_load && (stage.run_time == nullptr || facts.request.require_cuda || facts.request.needs_gpu)
             ? Severity::error
             : Severity::warning;
}

std::string ldconfig_command(const Facts& facts) {
  const std::string& root = facts.context.files->root();
  return root.empty() ? "ldconfig" : "ldconfig -r " + shell_quote(root);
}

std::optional<Fix> fix_by_removing(const Facts& facts, const Shadow& shadow) {
  const SearchPlace& place = shadow.winner.place;
  if (place.rule == found_by::library_path) return remove_from_variable(place, ":;");
  if (place.rule == found_by::preload) return remove_from_variable(place, ": ");
  if (place.rule == found_by::rpath || place.rule == found_by::runpath) return remove_from_tag(place);
  if (place.rule == found_by::preload_file)
    return Fix{fmt("as root, take {} out of /etc/ld.so.preload", place.entry)};
  if (shadow.configured) return remove_from_cache(facts, *shadow.configured);
  return std::nullopt;
}

std::string preload_command(const Facts& facts, const Strings& paths) {
  Strings commands;
  Strings entries;
  for (const std::string& path : paths) {
    // The loader splits this list at blanks too, but not LD_LIBRARY_PATH.
    const bool is_searched = folder_of(path).contains(' ');
    if (is_searched) add_once(commands, prepend_command(facts, "LD_LIBRARY_PATH", folder_of(path)));
    entries.push_back(is_searched ? base_name(path) : facts.context.files->as_target_sees(path));
  }
  commands.push_back(
      fmt("export LD_PRELOAD={}\"${{LD_PRELOAD:+:$LD_PRELOAD}}\"", shell_quote(join(entries, ":"))));
  return join(commands, " && ");
}

Fix fix_by_preloading(const Facts& facts, const std::string& path) {
  return unless_split({path}, {"have the loader take the right copy first", preload_command(facts, {path})});
}

std::vector<Fix> fixes_for(const Facts& facts, const Shadow& shadow) {
  std::vector<Fix> fixes;
  const bool can_preload = can_be_preloaded(shadow.better.path);
  if (auto removal = fix_by_removing(facts, shadow); removal && (shadow.removal_cures || !can_preload))
    fixes.push_back(std::move(*removal));
  if (can_preload) fixes.push_back(fix_by_preloading(facts, shadow.better.path));
  return fixes;
}

Fix fix_by_library_path(const Facts& facts, const std::string& folder) {
  return unless_split(
      {folder}, {"put its folder on the search path", prepend_command(facts, "LD_LIBRARY_PATH", folder)});
}

std::string file_argument(const Load& load, std::size_t library) {
  const std::string& path = load.library(library).path();
  const std::string& shown = load.shown(library);
  return path_argument(absolute_path(shown) == path ? shown : path);
}

bool can_be_preloaded(const std::string& path) {
  return library_stem(path) != "c" && !base_name(path).starts_with("ld-");
}

std::string add_run_path_command(const Load& load, std::size_t owner, const std::string& run_path,
                                 bool must_be_inherited) {
  // A new RUNPATH would also cut the file off from the RPATH that it inherits.
  const bool has_runpath = load.library(owner).binary->image().runpath.has_value();
  return fmt("patchelf {}--add-rpath {} {}", has_runpath && !must_be_inherited ? "" : "--force-rpath ",
             shell_quote(run_path), file_argument(load, owner));
}

}  // namespace cudalink
