// Sorts missing symbols and versions by cause, so that two hundred of them from one wrong file are one gap.

#include "cudalink/resolve/unresolved_symbols.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "similar_symbols.hpp"

namespace cudalink {
namespace {

bool has_versions(const Binary& binary, const Strings& versions) {
  return std::ranges::all_of(versions, [&](const std::string& version) {
    return contains(binary.image().version_definitions, version);
  });
}

// The gaps of one file in one stage.
class GapSorter {
 public:
  GapSorter(Context& context, const Load& load, const Stage& stage, std::size_t user)
      : context_(context), load_(load), stage_(stage), user_(user), step_(load.step(stage)) {
    // The likeliest providers first.
    for (const std::size_t library : load.record().reachable_from(user)) others_.push_back(library);
    for (const std::size_t library : step_.closure) {
      if (!std::ranges::contains(others_, library)) others_.push_back(library);
    }
    std::erase_if(others_,
                  [&](std::size_t library) { return library == user || !load.library(library).is_loaded(); });
  }

  std::vector<Gap> sort(const std::vector<MissingSymbol>& symbols) {
    for (const MissingVersion& missing : step_.missing_versions) {
      if (missing.needed_by != user_) continue;
      Gap& gap = gap_for(Gap::Kind::version, missing.provider);
      gap.versions.push_back(missing.version);
      gap.at_load = true;
    }
    std::vector<MissingSymbol> unexplained;
    for (const MissingSymbol& missing : symbols) {
      if (missing.provider) {
        explain_by_provider(missing);
      } else if (!explain_by_files(missing)) {
        unexplained.push_back(missing);
      }
    }
    if (!unexplained.empty()) explain_by_relatives(unexplained);
    for (Gap& gap : gaps_) {
      if (gap.kind == Gap::Kind::shadowed) prefer_a_complete_copy(gap);
      if (gap.kind == Gap::Kind::version) look_for_versions(gap);
      // nvcc's own constructor makes the call.
      if (gap.kind == Gap::Kind::device_link) gap.at_load = true;
      if (gap.kind == Gap::Kind::symbol && gap.is_bound_to_provider) look_for_bound_symbols(gap);
    }
    return std::move(gaps_);
  }

 private:
  Gap& gap_for(Gap::Kind kind, std::optional<std::size_t> provider) {
    const bool one_for_each_provider = kind == Gap::Kind::version || kind == Gap::Kind::shadowed;
    for (Gap& gap : gaps_) {
      if (gap.kind == kind && !gap.is_bound_to_provider &&
          (!one_for_each_provider || gap.provider == provider))
        return gap;
    }
    return gaps_.emplace_back(
        Gap{.kind = kind, .load = &load_, .stage = stage_, .user = user_, .provider = provider});
  }

  void add(Gap& gap, const MissingSymbol& missing) {
    gap.symbols.push_back(missing.import);
    gap.at_load = gap.at_load || missing.at_load || is_module();
  }

  // Python binds all of a module's symbols as it opens it, but for Windows' delayed ones.
  bool is_module() {
    if (load_.input.binary->type() == FileType::pe) return false;
    if (!is_module_) is_module_ = load_.alone && is_host_module(context_.rules, *load_.input.binary);
    return *is_module_;
  }

  const std::vector<Copy>& copies_of(std::size_t library) {
    const auto [known, is_new] = copies_.try_emplace(library);
    if (is_new) known->second = losing_copies(context_, load_, library, user_);
    return known->second;
  }

  bool has(const Copy& copy, const Import& import) const {
    return copy.binary->contents().symbols_for(load_.record().machine).satisfies(import);
  }

  // All that one provider lacks is one gap, and only another copy of that library can fill it.
  void explain_by_provider(const MissingSymbol& missing) {
    auto gap = std::ranges::find_if(gaps_, [&](const Gap& each) {
      return each.is_bound_to_provider && each.provider == missing.provider;
    });
    if (gap == gaps_.end()) {
      gap = gaps_.insert(gap, Gap{.load = &load_,
                                  .stage = stage_,
                                  .user = user_,
                                  .provider = missing.provider,
                                  .is_bound_to_provider = true});
    }
    add(*gap, missing);
  }

  bool fills(const Copy& copy, const Gap& gap) const {
    return std::ranges::all_of(gap.symbols, [&](const Import* import) { return has(copy, *import); });
  }

  void prefer_a_complete_copy(Gap& gap) {
    const std::vector<Copy>& losers = copies_of(*gap.provider);
    const auto complete = std::ranges::find_if(losers, [&](const Copy& copy) { return fills(copy, gap); });
    if (complete != losers.end())
      gap.shadow = describe_shadow(context_, load_, *gap.provider, complete->file);
  }

  void look_for_bound_symbols(Gap& gap) {
    const auto has_all = [&](const Copy& copy) { return fills(copy, gap); };
    const std::vector<Copy>& losers = copies_of(*gap.provider);
    if (const auto better = std::ranges::find_if(losers, has_all); better != losers.end()) {
      gap.kind = Gap::Kind::shadowed;
      gap.shadow = describe_shadow(context_, load_, *gap.provider, better->file);
      return;
    }
    const std::string name = lower_case(base_name(load_.library(*gap.provider).path()));
    for (const Copy& copy : nearby_copies(context_, load_, *gap.provider)) {
      if (gap.nearby_copy.empty() && lower_case(base_name(copy.file.path)) == name && has_all(copy))
        gap.nearby_copy = copy.file.path;
    }
    gap.relatives = find_relatives(context_.rules, load_, {*gap.provider}, {gap.symbols.front()})
                        .front()
                        .other_signatures;
  }

  bool explain_by_files(const MissingSymbol& missing) {
    const Import& import = *missing.import;
    for (Gap& gap : gaps_) {
      if (contains(gap.versions, import.version)) return add(gap, missing), true;
    }
    if (import.name.starts_with("__cudaRegisterLinkedBinary_") || import.name.starts_with("__fatbinwrap_")) {
      return add(gap_for(Gap::Kind::device_link, std::nullopt), missing), true;
    }
    for (const std::size_t library : others_) {
      for (const Copy& copy : copies_of(library)) {
        if (!has(copy, import)) continue;
        Gap& gap = gap_for(Gap::Kind::shadowed, library);
        if (!gap.shadow) gap.shadow = describe_shadow(context_, load_, library, copy.file);
        return add(gap, missing), true;
      }
    }
    return false;
  }

  std::optional<std::size_t> named_provider(const Import& import) const {
    const auto named = std::ranges::find_if(others_, [&](std::size_t library) {
      return load_.library(library).name == import.library ||
             load_.library(library).binary->image().soname == import.library;
    });
    return import.library.empty() || named == others_.end() ? std::nullopt : std::optional(*named);
  }

  // A plug-in's host may share a namespace or prefix with its libraries. No host shares a framework's or
  // NVIDIA's.
  bool points_to_a_library(const Relatives& relatives) {
    if (!relatives.library) return false;
    const std::string& name = load_.library(*relatives.library).name;
    return !relatives.other_signatures.empty() || is_module() || traits_of(context_.rules, name).nvidia ||
           framework_of_part(context_.rules, name) != nullptr;
  }

  void explain_by_relatives(const std::vector<MissingSymbol>& symbols) {
    std::vector<const Import*> imports;
    imports.reserve(symbols.size());
    for (const MissingSymbol& missing : symbols) imports.push_back(missing.import);
    const std::vector<Relatives> relatives = find_relatives(context_.rules, load_, others_, imports);
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if (relatives[i].twin.empty()) continue;
      Gap& gap = gap_for(Gap::Kind::cxx_abi, relatives[i].library);
      if (gap.symbols.empty()) gap.relatives = {relatives[i].twin};
      add(gap, symbols[i]);
    }
    const bool other_abi = std::ranges::contains(gaps_, Gap::Kind::cxx_abi, &Gap::kind);
    const bool must_be_whole =
        !load_.alone || framework_of_part(context_.rules, load_.library(user_).name) != nullptr;
    for (std::size_t i = 0; i < symbols.size(); ++i) {
      if (!relatives[i].twin.empty()) continue;
      const std::string_view name = imports[i]->name;
      const auto named = named_provider(*imports[i]);
      if (other_abi && (name.contains("cxx11") || demangle(name).contains("std::string"))) {
        add(gap_for(Gap::Kind::cxx_abi, std::nullopt), symbols[i]);
      } else if (must_be_whole || named || points_to_a_library(relatives[i]) ||
                 (is_module() && name.starts_with("_Z"))) {
        Gap& gap = gap_for(Gap::Kind::symbol, named ? named : relatives[i].library);
        if (gap.symbols.empty()) {
          gap.relatives = relatives[i].other_signatures;
          gap.certain = !load_.alone || named;
        }
        add(gap, symbols[i]);
      } else {
        add(gap_for(Gap::Kind::left_to_host, std::nullopt), symbols[i]);
      }
    }
  }

  void look_for_versions(Gap& gap) {
    for (const Copy& copy : copies_of(*gap.provider)) {
      if (!has_versions(*copy.binary, gap.versions)) continue;
      gap.kind = Gap::Kind::shadowed;
      gap.shadow = describe_shadow(context_, load_, *gap.provider, copy.file);
      return;
    }
    const std::string& soname = load_.library(*gap.provider).binary->image().soname;
    for (const Copy& copy : nearby_copies(context_, load_, *gap.provider)) {
      if (gap.nearby_copy.empty() && copy.binary->image().soname == soname &&
          has_versions(*copy.binary, gap.versions))
        gap.nearby_copy = copy.file.path;
    }
  }

  Context& context_;
  const Load& load_;
  Stage stage_;
  std::size_t user_;
  const LoadStep& step_;
  std::vector<std::size_t> others_;
  std::map<std::size_t, std::vector<Copy>> copies_;
  std::optional<bool> is_module_;
  std::vector<Gap> gaps_;
};

// Each file's missing symbols, but for those that something else explains: a missing library, or a host.
std::map<std::size_t, std::vector<MissingSymbol>> symbols_by_user(const Rules& rules, const Load& load,
                                                                  const LoadStep& step) {
  std::map<std::size_t, std::vector<MissingSymbol>> by_user;
  for (const MissingVersion& missing : step.missing_versions) by_user[missing.needed_by];
  for (const MissingSymbol& missing : step.missing_symbols) {
    if (missing.provider) by_user[missing.needed_by].push_back(missing);
  }
  // A build machine has no driver, and what a file takes from other libraries can still be checked there.
  Strings absent_symbols;
  for (const std::size_t index : step.closure) {
    const Library& library = load.library(index);
    if (!library.is_missing() || library.optional) continue;
    const LibraryTraits& traits = traits_of(rules, library.name);
    if (!traits.driver) return by_user;
    std::ranges::copy(traits.host_symbols, std::back_inserter(absent_symbols));
  }
  std::map<std::size_t, bool> leans_on_host;
  for (const MissingSymbol& missing : step.missing_symbols) {
    if (missing.provider) continue;
    const auto [leans, is_new] = leans_on_host.try_emplace(missing.needed_by);
    if (is_new)
      leans->second = (load.alone || !missing.at_load) &&
                      traits_of(rules, load.library(missing.needed_by).name).leans_on_host;
    if (leans->second || (load.alone && is_host_symbol(rules, missing.import->name))) continue;
    if (!any_glob_matches(absent_symbols, std::string(missing.import->name)))
      by_user[missing.needed_by].push_back(missing);
  }
  return by_user;
}

}  // namespace

std::vector<Gap> find_gaps(Context& context, const std::vector<Load>& loads) {
  std::vector<Gap> gaps;
  for (const Load& load : loads) {
    std::set<std::size_t> steps;
    for (const Stage& stage : load.stages) {
      if (!steps.insert(stage.step).second) continue;
      for (const auto& [user, symbols] : symbols_by_user(context.rules, load, load.step(stage))) {
        std::ranges::move(GapSorter(context, load, stage, user).sort(symbols), std::back_inserter(gaps));
      }
    }
  }
  return gaps;
}

}  // namespace cudalink
