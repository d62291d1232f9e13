#include "scanned_names.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"

namespace cudalink {
namespace {

bool is_named(const Library& library, const std::string& name) {
  return lower_case(base_name(library.name)) == lower_case(name);
}

bool mentions(const std::string& text, const std::string& name) {
  const auto is_part = [](char byte) {
    return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
  };
  for (auto at = text.find(name); at != std::string::npos; at = text.find(name, at + 1)) {
    if ((at == 0 || !is_part(text[at - 1])) && !is_part(text[at + name.size()])) return true;
  }
  return false;
}

}  // namespace

bool is_about(const Facts& facts, const Finding& finding, const std::string& name) {
  // A finding spells out only the first of the symbols that a file lacks.
  const auto lacks_it = [&](const Gap& gap) {
    const std::string& user = gap.load->shown(gap.user);
    return (user == finding.file || std::ranges::contains(finding.replaces, user, &Finding::Other::file)) &&
           (contains(gap.versions, name) || std::ranges::contains(gap.symbols, name, &Import::name));
  };
  if (std::ranges::any_of(facts.gaps, lacks_it)) return finding.rule != "library-not-found";
  // Evidence also names libraries that are in order, such as those on the way to the missing one.
  const bool is_missing =
      std::ranges::any_of(facts.misses, [&](const Miss& miss) { return is_named(miss.library(), name); });
  if (!is_missing && finding.rule == "library-not-found" && describe_use(facts, name)) return false;
  const std::string wanted = lower_case(name);
  return mentions(lower_case(finding.message), wanted) ||
         std::ranges::any_of(finding.evidence,
                             [&](const Evidence& each) { return mentions(lower_case(each.text), wanted); });
}

std::optional<std::string> describe_use(const Facts& facts, const std::string& name) {
  std::set<const Binary*> seen;
  for (const Load& load : facts.loads) {
    for (const Library& library : load.record().libraries) {
      if (is_named(library, name))
        return library.is_loaded() ? fmt("{} is found at {}", name, library.path())
                                   : fmt("{} asks for {}", load.input.shown, name);
    }
  }
  for (const Load& load : facts.loads) {
    for (const std::size_t index : load.loaded()) {
      const Binary* binary = load.library(index).binary;
      if (binary != nullptr && seen.insert(binary).second &&
          (std::ranges::contains(binary->image().version_needs, name, &VersionNeed::version) ||
           binary->contents().symbols().has_import(name)))
        return fmt("{} uses {}", load.shown(index), demangle(name));
    }
  }
  return std::nullopt;
}

}  // namespace cudalink
