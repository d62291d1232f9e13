#include "scanned_names.hpp"

#include <algorithm>
#include <set>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"

namespace cudalink {
namespace {

// Windows' errors spell a name in any letter case.
bool is_named(const std::string& path, const std::string& name) {
  return lower_case(base_name(path)) == lower_case(name);
}

// A case about packages stands in for the libraries that its files lack.
bool supersedes_lack_of(const Analysis& analysis, const Case& found, const std::string& name) {
  return std::ranges::any_of(analysis.resolution.missing_libraries, [&](const MissingLibrary& missing) {
    return is_named(missing.library().name, name) &&
           std::ranges::contains(found.supersedes, missing.requester_file(), &Superseded::file);
  });
}

}  // namespace

bool is_about(const Analysis& analysis, const Finding& finding, const std::string& name) {
  return std::ranges::any_of(finding.cases, [&](const Case& found) {
    const Subject& subject = found.subject;
    // The file that lacks a library is itself in order.
    const bool is_its_file = found.rule != RuleId::library_not_found && is_named(subject.file, name);
    return is_its_file || is_named(subject.library, name) || contains(subject.symbols, name) ||
           supersedes_lack_of(analysis, found, name);
  });
}

std::optional<NameUse> find_use(const Analysis& analysis, const std::string& name) {
  for (const Load& load : analysis.loads) {
    for (const Library& library : load.record().libraries) {
      if (!is_named(library.name, name)) continue;
      if (library.is_loaded()) return NameUse{NameUse::Kind::found_at, name, library.path()};
      return NameUse{NameUse::Kind::asked_for_by, name, load.input.shown};
    }
  }
  std::set<const Binary*> seen;
  for (const Load& load : analysis.loads) {
    for (const std::size_t index : load.loaded()) {
      const Binary& binary = *load.library(index).binary;
      if (!seen.insert(&binary).second) continue;
      if (std::ranges::contains(binary.image().version_needs, name, &VersionNeed::version) ||
          binary.contents().symbols().has_import(name))
        return NameUse{NameUse::Kind::used_by, name, load.shown(index)};
    }
  }
  return std::nullopt;
}

}  // namespace cudalink
