// The summary that opens a report on an environment.

#include <algorithm>

#include "../python/parts.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

std::string describe_python(const PythonHost& host) {
  const PythonEnvironment& environment = host.environment;
  std::string text =
      fmt("{}, {} environment {}",
          environment.version ? environment.library_folder_name().substr(6) : "version unknown",
          kind_name(environment.kind), environment.prefix);
  if (host.format != FileType::elf) text += host.format == FileType::pe ? ", for Windows" : ", for macOS";
  return text;
}

std::string describe_framework(const Framework& framework) {
  Strings parts{framework.version.empty() ? "version unknown" : framework.version};
  if (!framework.installer().empty()) parts.push_back("from " + framework.installer());
  switch (framework.build) {
    case Framework::Build::cuda:
      parts.push_back(framework.cuda ? "CUDA " + framework.cuda->text() : "with CUDA");
      break;
    case Framework::Build::cpu: parts.emplace_back("CPU only"); break;
    case Framework::Build::other: parts.push_back("for " + framework.other_maker); break;
    case Framework::Build::unknown: break;
  }
  if (framework.cxx11_abi) parts.emplace_back(*framework.cxx11_abi ? "C++11 ABI" : "pre-C++11 ABI");
  if (framework.copies.front().origin != ModuleFolder::Origin::site)
    parts.push_back("in " + framework.folder());
  return join(parts, ", ");
}

// NVIDIA's libraries, by where they come from.
void add_cuda_libraries(const Facts& facts, std::vector<OverviewLine>& lines) {
  const Packages& packages = facts.python->host->packages;
  std::vector<std::pair<std::string, Strings>> places;
  std::vector<const Binary*> seen;
  for (const Load& load : facts.loads) {
    for (const std::size_t index : load.loaded()) {
      const Library& library = load.library(index);
      const LibraryTraits& traits = traits_of(facts.rules, library.name);
      // A library's own parts, such as cudnn_ops, say nothing more.
      if (!traits.nvidia || traits.driver || std::ranges::contains(seen, library.binary) ||
          any_glob_matches({"cudnn_*", "nvrtc-*", "cublaslt"}, bare_name(library.name)))
        continue;
      seen.push_back(library.binary);
      const Distribution* wheel = packages.owner_of(library.path());
      const auto in_name = library_version(facts.context.files->real_path(library.path()));
      const bool is_own_wheel = wheel != nullptr && wheel->name.starts_with("nvidia-");
      const std::string package = packages.package_of(library.path());
      const std::string place = base_name(package) == "nvidia" ? package : folder_of(library.path());
      auto known = std::ranges::find(places, place, &std::pair<std::string, Strings>::first);
      if (known == places.end()) known = places.emplace(known, place, Strings{});
      const std::string version = is_own_wheel ? wheel->version : in_name ? in_name->text() : "";
      known->second.emplace_back(trim(bare_name(library.name) + " " + version));
    }
  }
  constexpr std::size_t in_a_line = 4;
  for (const auto& [place, names] : places) {
    lines.push_back({"CUDA from", place});
    for (std::size_t at = 0; at < names.size(); at += in_a_line) {
      const auto some = std::span(names).subspan(at, std::min(in_a_line, names.size() - at));
      lines.push_back({"", "  " + join(Strings(some.begin(), some.end()), ", ")});
    }
  }
}

}  // namespace

std::vector<OverviewLine> describe_environment(const Facts& facts) {
  const PythonFacts& python = *facts.python;
  std::vector<OverviewLine> lines{{"Python", describe_python(*python.host)}};
  for (const Framework* framework : python.frameworks)
    lines.push_back({framework->row->name, describe_framework(*framework)});
  Strings names;
  for (const Extension* extension : python.extensions) names.push_back(extension->label());
  if (!names.empty()) lines.push_back({"extensions", join(names, ", ")});
  add_cuda_libraries(facts, lines);
  const Target& target = facts.target;
  names.clear();
  Strings drivers;
  for (const Gpu& gpu : target.gpus) {
    names.push_back(gpu.label());
    if (gpu.driver) add_once(drivers, gpu.driver->label());
  }
  if (target.driver) add_once(drivers, target.driver->label());
  const bool was_asked = facts.launch.probe && !target.described;
  lines.push_back({"driver", !drivers.empty() ? join(drivers, ", ")
                             : was_asked      ? "none that works"
                                              : "not named"});
  lines.push_back({"GPUs", !names.empty() ? join(names, ", ") : was_asked ? "none" : "not named"});
  return lines;
}

}  // namespace cudalink
