// A framework keeps its CUDA code in a backend library that registers itself when it is loaded. For each
// framework in a process, this finds whether the backend is loaded, only installed, gone, or was never built.

#include "cudalink/link/backends.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/inputs/context.hpp"
#include "cudalink/kernels/device_code.hpp"
#include "cudalink/loader/process.hpp"
#include "registration.hpp"

namespace cudalink {
namespace {

class BackendFinder {
 public:
  BackendFinder(Context& context, const Load& load) : context_(context), load_(load) {}

  void add_frameworks(std::vector<Backend>& backends) {
    const auto& layouts = context_.rules.all<Layout>();
    Strings judged;
    for (const Layout& first : layouts) {
      const auto core = contains(judged, first.framework) ? std::nullopt : load_.find(first.core);
      if (!core) continue;
      judged.push_back(first.framework);
      if (!load_.library(*core).is_loaded()) continue;
      // On Windows a library that only stands for the core imports nothing, which does not make it the core
      // of an old release.
      const auto is_beside = [&](const Layout& other) {
        return other.framework == first.framework && other.core != first.core && !other.backends.empty() &&
               !beside(*core, other.core).empty();
      };
      if (first.backends.empty() && load_.input.binary->type() == FileType::pe &&
          std::ranges::any_of(layouts, is_beside))
        continue;
      const Layout* layout = &first;
      for (const Layout& other : layouts) {
        if (other.framework != first.framework || other.core != first.core) continue;
        layout = &other;
        if (std::ranges::all_of(other.backends, [&](const std::string& stem) {
              return load_.find(stem) || !installed(*core, stem).empty();
            }))
          break;
      }
      backends.push_back(judge(*layout, *core));
    }
  }

  void add_pairs(std::vector<Backend>& backends) {
    for (const std::size_t core : load_.loaded()) {
      const Library& library = load_.library(core);
      const std::string stem = library_stem(library.name) + "_cuda";
      if (library.binary->image().kind != Image::Kind::library) continue;
      const std::string path = beside(core, stem);
      if (path.empty() || load_.find(stem) || framework_of_part(context_.rules, path) != nullptr) continue;
      const std::string symbol = registration_symbol(core, path);
      if (symbol.empty() || is_opened_by_design(context_.rules, load_, core, path)) continue;
      backends.push_back({.state = Backend::State::not_loaded,
                          .load = &load_,
                          .core = core,
                          .files = {path},
                          .sign = symbol,
                          .run_path = run_path_needed(context_, load_, load_.root(), path),
                          .scanned_is_part = core == load_.root()});
    }
  }

 private:
  // With two major versions in one folder, each backend belongs to the core that it needs.
  bool needs_another_core(const Binary& backend, std::size_t core) const {
    const Library& library = load_.library(core);
    return std::ranges::any_of(backend.image().dependencies, [&](const Dependency& needed) {
      const auto version = library_version(needed.name);
      return library_stem(needed.name) == library_stem(library.name) && version &&
             version != library_version(library.binary->image().soname);
    });
  }

  std::string usable_in(const std::string& folder, const std::string& stem, std::size_t core) {
    for (const std::string& path : context_.libraries_in(folder, stem)) {
      const Binary* binary = context_.store.find(path).binary;
      if (binary != nullptr && load_.process->accepts(*binary) && !needs_another_core(*binary, core))
        return path;
    }
    return "";
  }

  const Strings& folders_of(std::size_t library) {
    const auto [known, is_new] = folders_.try_emplace(library);
    if (is_new) {
      const std::string& path = load_.library(library).path();
      known->second = {folder_of(path)};
      add_once(known->second, folder_of(context_.files->real_path(path)));
    }
    return known->second;
  }

  std::string beside(std::size_t core, const std::string& stem) {
    for (const std::string& folder : folders_of(core)) {
      if (std::string path = usable_in(folder, stem, core); !path.empty()) return path;
    }
    return "";
  }

  // Beside the core, or in a folder of the scanned file's own run path that holds no other core.
  std::string installed(std::size_t core, const std::string& stem) {
    if (std::string path = beside(core, stem); !path.empty()) return path;
    const Library& library = load_.library(core);
    for (const Candidate& candidate : load_.process->candidates(base_name(library.name), load_.root())) {
      const bool of_the_system =
          candidate.place.rule == found_by::cache || candidate.place.rule == found_by::default_folder;
      if (of_the_system || context_.files->exists(candidate.path)) continue;
      if (std::string path = usable_in(folder_of(candidate.path), stem, core); !path.empty()) return path;
    }
    return "";
  }

  // A file beside the core that only a CUDA build has, a part that needs the backend, or the backend's
  // remains.
  std::string cuda_build_sign(const Layout& layout, std::size_t core) {
    Strings signs = layout.cuda_build_signs;
    std::ranges::copy(layout.backends, std::back_inserter(signs));
    for (const std::string& stem : signs) {
      for (const std::string& folder : folders_of(core)) {
        if (const Strings& found = context_.libraries_in(folder, stem); !found.empty()) return found.front();
      }
    }
    for (const std::string& part : layout.parts) {
      std::string path = beside(core, part);
      if (path.empty()) continue;
      for (const Dependency& dependency : context_.store.find(path).binary->image().dependencies) {
        if (contains(layout.backends, library_stem(dependency.name))) return path;
      }
    }
    return "";
  }

  // The first of the framework's files to be loaded decides which install the others come from.
  std::optional<Shadow> hidden_cuda_build(const Layout& layout, std::size_t core) {
    if (layout.backends.empty()) return std::nullopt;
    for (const std::size_t link : load_.record().chain_to(core)) {
      const Library& part = load_.library(link);
      if (framework_of_part(context_.rules, part.name) == nullptr || !part.needed_by) continue;
      for (const Copy& copy : losing_copies(context_, load_, link, *part.needed_by)) {
        if (!usable_in(folder_of(copy.file.path), layout.backends.front(), core).empty())
          return describe_shadow(context_, load_, link, copy.file);
      }
    }
    return std::nullopt;
  }

  Backend judge(const Layout& layout, std::size_t core) {
    Backend backend{.load = &load_,
                    .core = core,
                    .layout = &layout,
                    .scanned_is_part = framework_of_part(context_.rules, load_.input.path) != nullptr};
    Strings absent;
    for (const std::string& stem : layout.backends) {
      if (load_.find(stem)) continue;
      const std::string path = installed(core, stem);
      (path.empty() ? absent : backend.files).push_back(path.empty() ? stem : path);
    }
    const Binary& binary = *load_.library(core).binary;
    if (absent.empty() && (!layout.backends.empty() ||
                           !DeviceCode(binary, DeviceCode::Search::nowhere_else, {}).fatbins().empty())) {
      if (backend.files.empty()) return backend;
      backend.state = Backend::State::not_loaded;
      backend.run_path = run_path_needed(context_, load_, load_.root(), backend.files.front());
      return backend;
    }
    backend.files = absent;
    backend.sign = cuda_build_sign(layout, core);
    if (!backend.sign.empty()) {
      backend.state = absent.empty() ? Backend::State::loaded : Backend::State::gone;
      return backend;
    }
    backend.state = Backend::State::never_built;
    if (!backend.scanned_is_part) backend.hidden_cuda_build = hidden_cuda_build(layout, core);
    for (const std::string& stem : layout.other_backends) {
      if (backend.sign.empty()) backend.sign = beside(core, stem);
    }
    return backend;
  }

  // A symbol of the core, or of a library under it, that the backend uses while it is being loaded.
  std::string registration_symbol(std::size_t core, const std::string& path) {
    for (const std::string& symbol : context_.store.find(path).binary->contents().constructor_references()) {
      if (is_symbol_of_core(context_.rules, load_, core, symbol)) return symbol;
    }
    return "";
  }

  Context& context_;
  const Load& load_;
  std::map<std::size_t, Strings> folders_;
};

}  // namespace

std::string Backend::framework() const {
  return layout != nullptr ? layout->framework : base_name(load->library(core).name);
}

std::vector<Backend> find_backends(Context& context, const std::vector<Load>& loads) {
  std::vector<Backend> backends;
  for (const Load& load : loads) {
    BackendFinder finder(context, load);
    finder.add_frameworks(backends);
    if (load.is_program() || context.request.require_cuda) finder.add_pairs(backends);
  }
  return backends;
}

}  // namespace cudalink
