// PyTorch's __init__.py. What it preloads, and when, changes with nearly every release, so the list is read
// from the installed file.

#include <algorithm>
#include <utility>

#include "cudalink/base/path.hpp"
#include "cudalink/python/source_text.hpp"
#include "import_steps.hpp"

namespace cudalink {
namespace {

// A folder under nvidia/, and a file name with wildcards.
using Preload = std::pair<std::string, std::string>;

std::vector<Preload> preloads_in(std::string_view source) {
  std::vector<Preload> preloads;
  const Strings literals = string_literals(source);
  for (std::size_t i = 1; i < literals.size(); ++i) {
    const Preload preload(literals[i - 1], literals[i]);
    if (glob_matches("lib*.so.\\**", preload.second) && !std::ranges::contains(preloads, preload))
      preloads.push_back(preload);
  }
  return preloads;
}

class TorchImport {
 public:
  TorchImport(const PythonHost& host, Framework& torch)
      : host_(host),
        files_(*host.context.files),
        torch_(torch),
        imports_(*torch.imports),
        source_(files_.read_text(join_path(torch.folder(), "__init__.py")).value_or("")) {
    source_.resize(std::min(source_.size(), source_.find("\nclass SymInt")));
  }

  void run() {
    if (host_.format == FileType::pe) {
      if (open_dlls()) imports_.open(torch_.module);
    } else if (makes_all_global()) {
      imports_.open(torch_.module, true, false);
    } else if (open_global_dependencies()) {
      imports_.open(torch_.module);
    }
  }

 private:
  // Releases before 1.5 had no library of global dependencies.
  bool makes_all_global() const {
    const auto release = release_in(torch_.version);
    return !host_.context.environment.value("TORCH_USE_RTLD_GLOBAL").empty() ||
           (release && *release < Version(1, 5));
  }

  std::string global_dependencies() const {
    if (torch_.row->global.empty()) return "";
    const Strings found = host_.files_named(torch_.row->global.front(), torch_);
    const std::string name = "lib" + base_name(torch_.row->global.front());
    if (!found.empty() || !source_.contains(name)) return found.empty() ? "" : found.front();
    return fmt("{}/lib/{}{}", torch_.folder(), name, host_.format == FileType::macho ? ".dylib" : ".so");
  }

  bool open_global_dependencies() {
    const std::string path = global_dependencies();
    if (path.empty()) return true;
    if (imports_.preload(path, true)) {
      preload_after_success();
      return true;
    }
    const std::vector<Preload> preloads = preloads_in(source_);
    // 1.13.1 has no list yet, and spells out two paths.
    if (preloads.empty()) preload_for(host_, imports_, path, false);
    const LoadRecord& record = imports_.process->record();
    const auto names_cuda = [&](std::size_t index) {
      return record.libraries[index].is_missing() &&
             traits_of(host_.context.rules, record.libraries[index].name).nvidia;
    };
    if (std::ranges::any_of(record.steps.back().closure, names_cuda)) preload(preloads, true);
    return imports_.open(path, true).succeeded();
  }

  // From 2.6 on, so that LD_LIBRARY_PATH cannot give cuSPARSE an older nvJitLink.
  void preload_after_success() {
    const std::size_t start = source_.find("/proc/self/maps");
    if (start == std::string::npos) return;
    const std::string code = source_.substr(start, source_.find("except", start) - start);
    const std::size_t test = code.find(" not in _maps");
    const Strings marks =
        string_literals(test == std::string::npos ? "" : split(code.substr(0, test), "\n").back());
    const auto is_mapped = [&](const Library& library) {
      return library.is_loaded() && files_.real_path(library.path()).contains(marks.front());
    };
    if (!marks.empty() && std::ranges::none_of(imports_.process->record().libraries, is_mapped)) return;
    const std::vector<Preload> some = preloads_in(code);
    preload(some.empty() ? preloads_in(source_) : some, !code.contains("required=False"));
  }

  void preload(const std::vector<Preload>& preloads, bool stops_at_absent) {
    for (const Preload& each : preloads) {
      const std::string path = find(each);
      if (path.empty() ? stops_at_absent : !imports_.preload(path)) return;
    }
  }

  std::string find(const Preload& preload) const {
    const auto& [package, pattern] = preload;
    const std::string shared = fmt("nvidia/cu{}", torch_.cuda ? torch_.cuda->major_part() : 0);
    for (const ModuleFolder& entry : host_.packages.path().folders) {
      for (const std::string& below : {"nvidia/" + package, shared, package}) {
        const std::string folder = fmt("{}/{}/lib", entry.folder, below);
        for (const std::string& name : files_.names_in(folder)) {
          if (glob_matches(pattern, name)) return join_path(folder, name);
        }
      }
    }
    return "";
  }

  // On Windows it opens every DLL that it has, so one that is broken stops the import.
  bool open_dlls() {
    const PythonEnvironment& environment = host_.environment;
    const std::string own = join_path(torch_.folder(), "lib");
    Strings folders{own, environment.prefix + "/Library/bin", environment.prefix + "/bin"};
    if (!environment.base_prefix.empty()) folders.push_back(environment.base_prefix + "/Library/bin");
    const auto has_runtime = [&](const std::string& folder) {
      return !host_.context.libraries_in(folder, "cudart").empty();
    };
    if (torch_.cuda && std::ranges::none_of(folders, has_runtime)) {
      const std::string version = torch_.cuda->text();
      const std::string toolkit =
          host_.context.environment.find("CUDA_PATH_V" + replace_all(version, ".", "_"))
              .value_or("C:/Program Files/NVIDIA GPU Computing Toolkit/CUDA/v" + version);
      folders.push_back(locate_written(files_, toolkit + "/bin", environment.prefix));
    }
    for (const std::string& folder : folders) {
      if (files_.is_folder(folder)) add_once(imports_.dll_folders, folder);
    }
    return std::ranges::all_of(files_.names_in(own), [&](const std::string& name) {
      const std::string path = join_path(own, name);
      if (!lower_case(name).ends_with(".dll") || imports_.preload(path)) return true;
      // Its second try takes the usual order, with PATH.
      const Strings added = std::exchange(imports_.dll_folders, {});
      const bool loads = imports_.preload(path);
      imports_.dll_folders = added;
      return loads || imports_.open(path).succeeded();
    });
  }

  const PythonHost& host_;
  const FileSystem& files_;
  Framework& torch_;
  Imports& imports_;
  std::string source_;
};

}  // namespace

void import_like_torch(const PythonHost& host, Framework& framework) { TorchImport(host, framework).run(); }

}  // namespace cudalink
