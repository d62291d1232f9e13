// What the installers have recorded: .dist-info, .egg-info and conda-meta.

#include <algorithm>
#include <charconv>

#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/packages.hpp"
#include "cudalink/python/source_text.hpp"

namespace cudalink {
namespace {

// The values of one field. The description after the first empty line may quote anything.
Strings metadata_fields(const FileSystem& files, const std::string& info, const std::string& field) {
  const std::string file = join_path(info, info.ends_with(".dist-info") ? "METADATA" : "PKG-INFO");
  Strings values;
  for (const std::string& line : split(files.read_text(file).value_or(""), "\n")) {
    if (line.empty() || line == "\r") break;
    if (lower_case(line.substr(0, field.size() + 1)) == field + ":")
      values.emplace_back(trim(std::string_view(line).substr(field.size() + 1)));
  }
  return values;
}

Distribution read_distribution(const FileSystem& files, const std::string& info) {
  const std::string name = base_name(info);
  const Strings parts = split(name.substr(0, name.rfind('.')), "-");
  // Old installers leave the dashes in a name.
  const auto version = std::find_if(parts.begin() + 1, parts.end(),
                                    [](const std::string& part) { return release_in(part).has_value(); });
  Distribution distribution{.name = normalised_name(join(Strings(parts.begin(), version), "-")),
                            .version = version == parts.end() ? "" : *version,
                            .info = info};
  if (distribution.version.empty()) distribution.version = join(metadata_fields(files, info, "version"), "");
  distribution.installer = lower_case(join(lines_of(files, join_path(info, "INSTALLER")), " "));
  const std::string origin = files.read_text(join_path(info, "direct_url.json")).value_or("");
  distribution.is_direct =
      info.ends_with(".egg-info") || origin.contains("\"dir_info\"") || origin.contains("\"vcs_info\"");
  return distribution;
}

std::string tool_of(const FileSystem& files, const std::string& records) {
  if (files.exists(join_path(records, "pixi"))) return "pixi";
  std::string tool = "conda";
  for (const std::string& line : lines_of(files, join_path(records, "history"))) {
    if (!line.starts_with("# cmd: ")) continue;
    const std::string program = base_name(replace_all(split_items(line, " ")[2], "\\", "/"));
    tool = "conda";
    for (const char* other : {"mamba", "micromamba"}) {
      if (program.starts_with(other)) tool = other;
    }
  }
  return tool;
}

// A line is "path,hash,size", and only the path can hold a comma.
void add_claim(std::string_view line, const Distribution& distribution,
               std::map<std::string, std::vector<Claim>>& claims) {
  line = trim(line);
  const std::size_t size_at = line.rfind(',');
  std::string_view path = line.substr(0, line.substr(0, size_at).rfind(','));
  if (path.size() > 1 && path.starts_with('"')) path = path.substr(1, path.size() - 2);
  if (!is_native_name(path)) return;
  Claim claim{&distribution};
  if (std::uint64_t size = 0;
      size_at != std::string_view::npos &&
      std::from_chars(line.data() + size_at + 1, line.data() + line.size(), size).ec == std::errc())
    claim.size = size;
  auto& others = claims[join_path(folder_of(distribution.info), replace_all(std::string(path), "\\", "/"))];
  if (others.empty() || others.back().distribution != &distribution) others.push_back(claim);
}

}  // namespace

Packages::Packages(const FileSystem& files, const PythonEnvironment& environment, ModulePath path)
    : InstalledPackages(std::move(path)), files_(files) {
  for (const auto& [folder, origin] : path_.folders) {
    if (origin == ModuleFolder::Origin::standard_library) continue;
    for (const std::string& name : files.names_in(folder)) {
      // pip renames what it is removing to start with "~", and an interrupted run leaves that behind.
      if ((name.ends_with(".dist-info") || name.ends_with(".egg-info")) && !name.starts_with('~'))
        distributions_.push_back(read_distribution(files, join_path(folder, name)));
    }
  }
  if (environment.kind != PythonEnvironment::Kind::conda) return;
  const std::string records = join_path(environment.prefix, "conda-meta");
  conda_tool_ = tool_of(files, records);
  for (const std::string& name : files.names_in(records)) {
    const Strings parts = split(name.substr(0, name.rfind('.')), "-");
    if (name.ends_with(".json") && parts.size() >= 3) {
      conda_packages_.push_back({join(Strings(parts.begin(), parts.end() - 2), "-"), parts[parts.size() - 2],
                                 parts.back(), join_path(records, name)});
    }
  }
}

const Distribution* InstalledPackages::find(const Strings& name_patterns) const {
  const auto found = std::ranges::find_if(
      distributions_, [&](const Distribution& each) { return any_glob_matches(name_patterns, each.name); });
  return found == distributions_.end() ? nullptr : &*found;
}

const CondaPackage* InstalledPackages::find_conda(const Strings& names) const {
  const auto found = std::ranges::find_if(
      conda_packages_, [&](const CondaPackage& each) { return contains(names, normalised_name(each.name)); });
  return found == conda_packages_.end() ? nullptr : &*found;
}

const CondaPackage* Packages::conda_record_of(const Distribution& distribution, const Strings& names) const {
  const CondaPackage* package = find_conda(names);
  if (package == nullptr || !is_inside(distribution.info, folder_of(folder_of(package->record))))
    return nullptr;
  if (distribution.installer == "conda" || distribution.installer.empty()) return package;
  // Some recipes leave pip's name in INSTALLER, but then the record has that file with the size that it has
  // now.
  const std::string record = files_.read_text(package->record).value_or("");
  const std::size_t entry = record.rfind(base_name(distribution.info) + "/INSTALLER\"");
  if (entry == std::string::npos) return nullptr;
  const Strings words = split_items(record.substr(entry, record.find('}', entry) - entry), "\":, \n");
  const auto field = std::ranges::find(words, "size_in_bytes");
  const std::string size = std::to_string(files_.status(join_path(distribution.info, "INSTALLER")).size);
  return words.end() - field > 1 && field[1] == size ? package : nullptr;
}

bool Packages::has_stable_abi(const Distribution& distribution) const {
  return std::ranges::any_of(
      lines_of(files_, join_path(distribution.info, "WHEEL")),
      [](const std::string& line) { return line.starts_with("Tag:") && line.contains("-abi3-"); });
}

std::vector<Requirement> Packages::requirements(const Distribution& distribution, bool with_extras) const {
  std::vector<Requirement> requirements;
  for (const std::string& line : metadata_fields(files_, distribution.info, "requires-dist")) {
    const std::size_t marker = std::min(line.find(';'), line.size());
    if (!with_extras && line.find("extra", marker) != std::string::npos) continue;
    const std::size_t specifiers = std::min(line.find_first_of("<>=!~@"), marker);
    Requirement& requirement = requirements.emplace_back(
        normalised_name(line.substr(0, std::min(line.find_first_of(" [("), specifiers))),
        line[specifiers] == '@' ? "" : line.substr(specifiers, marker - specifiers));
    requirement.has_marker = marker != line.size();
    std::erase_if(requirement.specifiers, [](char letter) { return letter == ' ' || letter == ')'; });
  }
  return requirements;
}

const std::map<std::string, std::vector<Claim>>& Packages::claims() const {
  if (claims_) return *claims_;
  claims_.emplace();
  for (const Distribution& distribution : distributions_) {
    const std::string record = files_.read_text(join_path(distribution.info, "RECORD")).value_or("");
    for (std::size_t from = 0; from < record.size();) {
      const std::size_t end = std::min(record.find('\n', from), record.size());
      add_claim(std::string_view(record).substr(from, end - from), distribution, *claims_);
      from = end + 1;
    }
  }
  return *claims_;
}

const Distribution* Packages::owner_of(const std::string& file) const {
  const auto listed = claims().find(file);
  if (listed == claims().end()) return nullptr;
  if (listed->second.size() == 1) return listed->second.front().distribution;
  std::vector<Claim> fitting = listed->second;
  std::erase_if(fitting,
                [size = files_.status(file).size](const Claim& claim) { return claim.size != size; });
  return fitting.size() == 1 ? fitting.front().distribution : nullptr;
}

}  // namespace cudalink
