#include "extension_files.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/package_name.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

class ExtensionFiles {
 public:
  explicit ExtensionFiles(const PythonHost& host) : host_(host), rules_(host.context.rules) {}

  Strings find() {
    for (const std::string& path : host_.packages.native_files()) add_candidate(path);
    for (const auto& [path, user] : host_.packages.conda_libraries()) add_candidate(path);
    // A module uses CUDA through the libraries that it links, too.
    for (std::size_t known = 0; known != cuda_names_.size();) {
      known = cuda_names_.size();
      for (File& file : files_) {
        const auto uses_cuda = [&](const Dependency& needed) { return cuda_names_.contains(needed.name); };
        if (!file.is_chosen && std::ranges::any_of(file.binary->image().dependencies, uses_cuda))
          choose(file);
      }
    }
    Strings chosen;
    for (const File& file : files_) {
      if (file.is_chosen) chosen.push_back(file.path);
    }
    return chosen;
  }

 private:
  struct File {
    std::string path;
    const Binary* binary = nullptr;
    bool is_chosen = false;
  };

  void add_candidate(const std::string& path) {
    const std::string package = host_.packages.package_of(path);
    if (is_of_framework(path, package) || host_.is_nvidias(path) || is_hidden(package)) return;
    const Binary* binary = host_.context.store.find(path).binary;
    if (binary == nullptr) return;
    if (binary->problem() || !binary->is_executable_format()) {
      // A damaged file cannot show what it uses, so only the table can.
      const auto lists_it = [&](const KnownExtension& row) {
        return contains(row.packages, normalised_name(base_name(package)));
      };
      files_.push_back({path, binary, std::ranges::any_of(rules_.all<KnownExtension>(), lists_it)});
    } else if (binary->image().kind == Image::Kind::library && !is_for_another_system(host_, *binary)) {
      File& file = files_.emplace_back(path, binary);
      const auto is_cudas = [&](const Dependency& needed) { return shows_cuda(needed.name); };
      if (binary->has_fatbins() || std::ranges::any_of(binary->image().dependencies, is_cudas)) choose(file);
    }
  }

  void choose(File& file) {
    file.is_chosen = true;
    cuda_names_.insert(base_name(file.path));
    if (!file.binary->image().soname.empty()) cuda_names_.insert(file.binary->image().soname);
  }

  bool shows_cuda(const std::string& library) {
    const auto [known, is_new] = shows_cuda_.try_emplace(library);
    const auto has_it = [&](const Framework& framework) { return framework.has_part(rules_, library); };
    if (is_new)
      known->second = traits_of(rules_, library).nvidia || framework_of_part(rules_, library) != nullptr ||
                      std::ranges::any_of(host_.frameworks(), has_it);
    return known->second;
  }

  bool is_of_framework(const std::string& path, const std::string& package) const {
    return std::ranges::contains(rules_.all<PythonFramework>(), base_name(package),
                                 &PythonFramework::package) ||
           host_.framework_holding(path) != nullptr;
  }

  // By another copy that comes first on sys.path. A folder without __init__.py is no copy: an editable
  // install keeps the package's compiled modules in it.
  bool is_hidden(const std::string& package) {
    const auto [known, is_new] = hidden_.try_emplace(package);
    if (!is_new) return known->second;
    const auto copies = host_.packages.copies_of(base_name(package));
    const bool is_editable = host_.packages.path().editable.contains(base_name(package));
    return known->second = !copies.empty() && copies.front().folder != package &&
                           (!is_editable || std::ranges::contains(copies, package, &PackageCopy::folder));
  }

  const PythonHost& host_;
  const Rules& rules_;
  std::vector<File> files_;
  std::set<std::string> cuda_names_;
  std::map<std::string, bool> shows_cuda_;
  std::map<std::string, bool> hidden_;
};

}  // namespace

Strings find_extension_files(const PythonHost& host) { return ExtensionFiles(host).find(); }

}  // namespace cudalink
