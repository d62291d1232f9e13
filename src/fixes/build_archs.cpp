#include "build_archs.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

struct Forms {
  bool sass = false;
  bool ptx = false;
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

const Layout* framework_used_by(const Facts& facts, const KernelFile& file) {
  const Layout* layout = framework_of_part(facts.rules, file.path);
  for (const Dependency& dependency : file.code.binary().image().dependencies) {
    if (layout == nullptr) layout = framework_of_part(facts.rules, dependency.name);
  }
  for (const Layout& other : facts.rules.all<Layout>()) {
    if (layout != nullptr && other.framework == layout->framework && !other.arch_variable.empty())
      return &other;
  }
  return nullptr;
}

}  // namespace

std::string describe_images(const Fatbin& fatbin) {
  std::vector<DeviceImage> images = fatbin.images;
  std::ranges::sort(images, {}, [](const DeviceImage& image) { return std::pair(image.kind, image.arch); });
  Strings names;
  for (const DeviceImage& image : images) add_once(names, image.name());
  return join(names, ", ");
}

std::vector<Fix> fixes_by_rebuilding(const Facts& facts, const KernelFile& file, const Fatbin& fatbin,
                                     const std::set<Arch>& sass, const std::set<Arch>& ptx) {
  const Toolkits& toolkits = facts.context.toolkits;
  std::map<Arch, Forms> archs;
  for (const Arch& arch : sass) archs[arch].sass = true;
  for (const Arch& arch : ptx) archs[arch].ptx = true;
  ToolkitRange range;
  Strings gencodes;
  for (const auto& [arch, forms] : archs) {
    if (const Architecture* known = toolkits.architecture(arch.sm)) range.narrow(*known);
    if (forms.sass) gencodes.push_back(fmt("-gencode arch=compute_{0},code=sm_{0}", arch.name()));
    if (forms.ptx) gencodes.push_back(fmt("-gencode arch=compute_{0},code=compute_{0}", arch.name()));
  }
  for (const DeviceImage& image : fatbin.images) {
    const Architecture* known = toolkits.architecture(image.arch.sm);
    if (known == nullptr || !range.admits(*known)) continue;
    range.narrow(*known);
    if (image.kind == DeviceImage::Kind::sass) archs[image.arch].sass = true;
    if (image.kind == DeviceImage::Kind::ptx) archs[image.arch].ptx = true;
  }
  Strings dotted;
  Strings cmake;
  for (const auto& [arch, forms] : archs) {
    dotted.push_back(arch.dotted() + (forms.ptx ? "+PTX" : ""));
    cmake.push_back(arch.name() + (!forms.ptx ? "-real" : !forms.sass ? "-virtual" : ""));
  }
  std::vector<Fix> fixes;
  const std::string rebuild = fmt("rebuild {}{}", base_name(file.shown), range.describe());
  if (const Layout* layout = framework_used_by(facts, file)) {
    fixes.push_back({rebuild + " after", fmt("export {}={}", shell_quote(layout->arch_variable),
                                             shell_quote(join(dotted, ";")))});
  }
  fixes.push_back({(fixes.empty() ? rebuild + "; " : "") + "in CMake, configure with",
                   "-DCMAKE_CUDA_ARCHITECTURES=" + shell_quote(join(cmake, ";"))});
  fixes.push_back({"add to nvcc's flags", join(gencodes, " ")});
  return fixes;
}

std::optional<Version> driver_to_install(const Facts& facts, const Gpu& gpu,
                                         const std::optional<Version>& needed) {
  const Target& target = facts.target;
  if (!needed || target.lowest_drivers.empty()) return needed;
  const auto& lowest = target.lowest_drivers[static_cast<std::size_t>(&gpu - target.gpus.data())].driver;
  return lowest ? std::max(needed, lowest->release) : needed;
}

std::string old_driver_cause(const Driver& driver, const std::optional<Version>& to_install) {
  return driver.label() + to_install.value_or(Version()).text();
}

Fix fix_by_newer_driver(const std::optional<Version>& driver) {
  return {driver ? fmt("install NVIDIA driver {} or later", driver->text())
                 : "install the newest NVIDIA driver"};
}

}  // namespace cudalink
