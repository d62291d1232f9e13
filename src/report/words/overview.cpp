// The summary that opens a report on an environment.

#include <algorithm>
#include <span>

#include "compiler_words.hpp"
#include "cudalink/report/words.hpp"
#include "problems.hpp"

namespace cudalink {
namespace {

std::string describe_python(const Installation& installation) {
  const PythonEnvironment& environment = installation.environment;
  std::string text =
      fmt("{}, {} environment {}", environment.version ? installation.python_release() : "version unknown",
          kind_name(environment.kind), environment.prefix);
  if (installation.format != FileType::elf)
    text += installation.format == FileType::pe ? ", for Windows" : ", for macOS";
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
void add_cuda_libraries(const std::vector<CudaLibraryInUse>& libraries, std::vector<Evidence>& lines) {
  constexpr std::size_t in_a_line = 4;
  Strings places;
  for (const CudaLibraryInUse& library : libraries) add_once(places, library.place);
  for (const std::string& place : places) {
    Strings names;
    for (const CudaLibraryInUse& library : libraries) {
      if (library.place == place) names.emplace_back(trim(library.name + " " + library.version));
    }
    lines.push_back({"CUDA from", place});
    for (std::size_t at = 0; at < names.size(); at += in_a_line) {
      const auto some = std::span(names).subspan(at, std::min(in_a_line, names.size() - at));
      lines.push_back({"", "  " + join(Strings(some.begin(), some.end()), ", ")});
    }
  }
}

void add_target(const Machine& machine, std::vector<Evidence>& lines) {
  const Target& target = machine.target;
  Strings gpus = split_items(count_gpus(target.gpus), ",");
  Strings drivers;
  for (const Gpu& gpu : target.gpus) {
    if (gpu.driver) add_once(drivers, gpu.driver->label());
  }
  if (target.driver) add_once(drivers, target.driver->label());

  const bool was_asked = machine.launch.probe && !target.described;
  if (drivers.empty()) drivers.emplace_back(was_asked ? "none that works" : "not named");
  if (gpus.empty()) gpus.emplace_back(was_asked ? "none" : "not named");
  lines.push_back({"driver", join(drivers, ", ")});
  lines.push_back({"GPUs", join(gpus, ", ")});
}

}  // namespace

std::vector<Evidence> overview_of(const Analysis& analysis, bool is_short) {
  std::vector<Evidence> lines = overview_of_image(analysis);
  if (!analysis.python) return lines;
  const PythonStack& python = *analysis.python;
  lines.push_back({"Python", analysis.image ? replace_all(describe_python(*python.installation),
                                                          analysis.locations.root, "")
                                            : describe_python(*python.installation)});
  for (const Framework* framework : python.frameworks)
    lines.push_back({framework->row->name, describe_framework(*framework)});
  Strings extensions;
  for (const Extension* extension : python.extensions) extensions.push_back(extension->label());
  if (!is_short && !extensions.empty()) lines.push_back({"extensions", join(extensions, ", ")});
  if (!is_short) add_cuda_libraries(python.cuda_libraries, lines);
  add_target(*analysis.machine, lines);
  for (const Toolchain& chain : analysis.toolchains) {
    if (chain.package == nullptr) lines.push_back({"building", describe_build(chain)});
  }
  if (python.installation->format == FileType::pe && !analysis.has_examined_compilers)
    lines.push_back({"building", "compilers are examined only on that Windows, or with its drive as --root"});
  return lines;
}

}  // namespace cudalink
