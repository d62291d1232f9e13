#include <algorithm>

#include "builds.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/host.hpp"

namespace cudalink {
namespace {

// Without a record, the files beside a binary may still show what built it.
void guess_build_system(const FileSystem& files, Drop& drop) {
  const std::string folder = folder_of(drop.load->input.path);
  const std::string name = base_name(drop.load->input.path);
  for (const std::string& target : {name, link_stem(name)}) {
    if (!files.is_folder(fmt("{}/CMakeFiles/{}.dir", folder, target))) continue;
    drop.build_system = BuildSystem::cmake;
    drop.cmake_target = target;
    return;
  }
  if (files.is_folder(folder + "/.fingerprint") || files.is_folder(folder + "/../.fingerprint"))
    drop.build_system = BuildSystem::cargo;
}

void take_build_from(const LinkRecord& record, Drop& drop) {
  drop.record = record.place();
  drop.build_system = record.build_system;
  drop.cmake_target = record.cmake_target;
}

std::string symbol_that_keeps(Context& context, const LostLibrary& library) {
  for (const Layout& layout : context.rules.all<Layout>()) {
    for (std::size_t i = 0; i < std::min(layout.backends.size(), layout.msvc_symbols.size()); ++i) {
      if (layout.backends[i] == link_stem(library.name)) return layout.msvc_symbols[i];
    }
  }
  std::string first;
  if (const Binary* binary = library.path.empty() ? nullptr : context.store.find(library.path).binary) {
    binary->contents().symbols().for_each_export([&](std::string_view name) {
      if (first.empty()) first = name;
    });
  }
  // An import library defines this form for functions and data alike.
  return first.empty() ? "" : "__imp_" + first;
}

class DropSearch {
 public:
  DropSearch(Context& context, const Loads& loads, std::vector<Backend> backends, Unexamined& unexamined)
      : context_(context),
        loads_(loads),
        backends_(std::move(backends)),
        unexamined_(unexamined),
        builds_(context, unexamined.inputs) {}

  Links run() {
    for (const Load& load : loads_) {
      if (framework_of_part(context_.rules, load.input.path) == nullptr) add_drops(load);
    }
    for (Drop& drop : drops_) {
      if (drop.build_system == BuildSystem::plain && is_host_module(context_.rules, *drop.load->input.binary))
        drop.build_system = BuildSystem::setuptools;
      for (LostLibrary& library : drop.libraries) {
        if (!library.path.empty()) library.cmake_target = builds_.cmake_target_making(library.path);
        if (drop.load->input.binary->type() == FileType::pe)
          library.keep_symbol = symbol_that_keeps(context_, library);
      }
    }
    if (context_.request.has_link_records() && (!without_record_.empty() || !has_judged_a_record_))
      unexamined_.skipped.push_back(
          {Skipped::Check::link, Skipped::Reason::no_link_record, "", without_record_});
    return {std::move(backends_), std::move(drops_), has_judged_a_record_};
  }

 private:
  void add_drops(const Load& load) {
    const std::vector<Link> links = builds_.empty() ? std::vector<Link>{} : builds_.links_of(load, loads_);
    const LinkRecord* own =
        !links.empty() && links.front().linked == load.root() ? links.front().record : nullptr;
    if (own == nullptr && load.input.was_named()) without_record_.push_back(load.input.shown);
    const std::size_t first = drops_.size();
    bool shows_all = own != nullptr && names_a_dependency(context_.rules, *own, *load.input.binary);
    for (const Link& link : links) shows_all = add_drops_of_link(load, link) && shows_all;

    const std::size_t last = drops_.size();
    for (const Backend& backend : backends_) {
      if (backend.load != &load || backend.state != Backend::State::not_loaded || backend.scanned_is_part)
        continue;
      const auto is_proven = [&](const Drop& drop) {
        return std::ranges::any_of(drop.libraries, [&](const LostLibrary& library) {
          return library.layout != nullptr ? library.layout->framework == backend.framework()
                                           : link_stem(library.name) == link_stem(backend.files.front());
        });
      };
      if (std::ranges::none_of(std::span(drops_).subspan(first, last - first), is_proven))
        add_unloaded_backend(backend, own, shows_all);
    }
  }

  // Returns whether the record leaves no doubt about what the link asked for.
  bool add_drops_of_link(const Load& load, const Link& link) {
    has_judged_a_record_ = true;
    const LinkRecord& record = *link.record;
    LinkVerdict verdict = judge_link(context_, backends_, load, link);
    for (const Skipped& doubt : verdict.undecided) {
      if (!std::ranges::contains(unexamined_.skipped, doubt)) unexamined_.skipped.push_back(doubt);
    }
    if (!record.read_error.empty() && verdict.drops.empty() && reported_.insert(&record).second)
      unexamined_.inputs.push_back({record.place(), Error::unreadable(record.read_error)});
    // A backend that is linked statically needs no shared file. What its archive lost is a drop of its own.
    for (Backend& backend : backends_) {
      const auto is_archive = [&](const std::string& file) {
        return contains(verdict.archives, link_stem(file));
      };
      if (backend.load == &load && std::ranges::any_of(backend.files, is_archive))
        backend.state = Backend::State::loaded;
    }
    for (Drop& drop : verdict.drops) {
      take_build_from(record, drop);
      drops_.push_back(std::move(drop));
    }
    return verdict.undecided.empty() && record.read_error.empty() && !record.is_partial;
  }

  void add_unloaded_backend(const Backend& backend, const LinkRecord* record, bool shows_all) {
    Drop drop{.kind = shows_all ? Drop::Kind::unasked : Drop::Kind::unexplained,
              .load = backend.load,
              .linked = backend.load->root(),
              .backend = &backend};
    if (record != nullptr) {
      take_build_from(*record, drop);
    } else {
      guess_build_system(*context_.files, drop);
    }
    for (const std::string& path : backend.files) {
      drop.libraries.push_back({.name = base_name(path),
                                .path = path,
                                .run_path = backend.run_path,
                                .layout = backend.layout,
                                .is_cuda_backend = true,
                                .sign = backend.layout == nullptr ? backend.sign : ""});
    }
    drops_.push_back(std::move(drop));
  }

  Context& context_;
  const Loads& loads_;
  std::vector<Backend> backends_;
  Unexamined& unexamined_;
  const Builds builds_;
  std::vector<Drop> drops_;
  Strings without_record_;
  bool has_judged_a_record_ = false;
  std::set<const LinkRecord*> reported_;
};

}  // namespace

Links judge_links(Context& context, const Loads& loads, std::vector<Backend> backends,
                  Unexamined& unexamined) {
  return DropSearch(context, loads, std::move(backends), unexamined).run();
}

}  // namespace cudalink
