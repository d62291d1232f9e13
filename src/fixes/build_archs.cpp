// The architecture lists for a rebuild, as a framework, CMake and nvcc each spell them.

#include "build_archs.hpp"

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

struct Forms {
  bool sass = false;
  bool ptx = false;

  const char* cmake_suffix() const {
    if (!ptx) return "-real";
    return sass ? "" : "-virtual";
  }
};

// The toolkits that can compile for all of some architectures.
struct ToolkitRange {
  Version first;
  std::optional<Version> last;

  void narrow(const Architecture& architecture) {
    first = std::max(first, architecture.first_cuda);
    if (architecture.last_cuda && (!last || architecture.last_cuda < last)) last = architecture.last_cuda;
  }
  bool admits(const Architecture& architecture) const {
    return (!last || architecture.first_cuda <= *last) &&
           (!architecture.last_cuda || *architecture.last_cuda >= first);
  }
  std::string describe() const {
    if (first.part_count() == 0) return "";
    if (last && *last < first) return " (no one CUDA release compiles for all of these, so make two builds)";
    if (last == first) return fmt(" (with CUDA {})", first.text());
    return last ? fmt(" (with CUDA {} to {})", first.text(), last->text())
                : fmt(" (with CUDA {} or later)", first.text());
  }
};

// That of the framework which the file belongs to or links. Empty if there is none.
std::string arch_variable_for(const Rules& rules, const KernelFile& file) {
  const Layout* layout = framework_of_part(rules, file.path);
  for (const Dependency& dependency : file.binary->image().dependencies) {
    if (layout == nullptr) layout = framework_of_part(rules, dependency.name);
  }
  return layout == nullptr ? "" : arch_variable_of(rules, layout->framework);
}

}  // namespace

Fixes fixes_by_rebuilding(const Analysis& analysis, const KernelFile& file, const Fatbin& fatbin,
                          const std::set<Arch>& sass, const std::set<Arch>& ptx) {
  std::map<Arch, Forms> archs;
  for (const Arch& arch : sass) archs[arch].sass = true;
  for (const Arch& arch : ptx) archs[arch].ptx = true;

  ToolkitRange range;
  Arguments gencodes;
  for (const auto& [arch, forms] : archs) {
    if (const Architecture* known = analysis.toolkits.architecture(arch.sm)) range.narrow(*known);
    if (forms.sass) append(gencodes, {"-gencode", fmt("arch=compute_{0},code=sm_{0}", arch.name())});
    if (forms.ptx) append(gencodes, {"-gencode", fmt("arch=compute_{0},code=compute_{0}", arch.name())});
  }
  // The lists replace the old ones, so they keep what the file has, as far as one toolkit can build it all.
  for (const DeviceImage& image : fatbin.images) {
    const Architecture* known = analysis.toolkits.architecture(image.arch.sm);
    if (known == nullptr || !range.admits(*known)) continue;
    range.narrow(*known);
    if (image.kind == DeviceImage::Kind::sass) archs[image.arch].sass = true;
    if (image.kind == DeviceImage::Kind::ptx) archs[image.arch].ptx = true;
  }
  Strings dotted;
  Strings cmake;
  for (const auto& [arch, forms] : archs) {
    dotted.push_back(arch.dotted() + (forms.ptx ? "+PTX" : ""));
    cmake.push_back(arch.name() + forms.cmake_suffix());
  }

  Fixes fixes;
  const std::string rebuild = fmt("rebuild {}{}", base_name(file.shown), range.describe());
  if (const std::string variable = arch_variable_for(analysis.rules, file); !variable.empty())
    fixes.push_back(in_shell(rebuild + " after", Changes::build, {SetVariable{variable, join(dotted, ";")}}));
  fixes.push_back(with_flags((fixes.empty() ? rebuild + "; " : "") + "in CMake, configure with",
                             {Argument("-DCMAKE_CUDA_ARCHITECTURES=", join(cmake, ";"))}));
  fixes.push_back(with_flags("add to nvcc's flags", gencodes));
  return fixes;
}

}  // namespace cudalink
