#include "cudalink/base/path.hpp"
#include "platform.hpp"
#include "search_path.hpp"

namespace cudalink {
namespace {

Fix fix_by_dyld_path(const Facts& facts, const std::string& folder) {
  return unless_split({folder}, {"put its folder on the search path",
                                 prepend_command(facts, found_by::dyld_library_path, folder)});
}

class MacOs final : public Platform {
 public:
  std::string error_for(const Gap& gap) const override {
    const std::string_view name = gap.symbols.front()->name;
    return gap.is_bound_to_provider ? fmt("Symbol not found: _{}", name)
                                    : fmt("symbol not found in flat namespace '_{}'", name);
  }

  void add_symptom(const Facts& facts, const Miss& miss, Finding& finding) const override {
    const std::string& name = miss.library().name;
    finding.evidence.push_back({"at run time", fmt("\"Library not loaded: {}\"", name)});
    if (name.starts_with("@rpath/") && miss.tried().empty())
      finding.evidence.push_back({"tried", "nothing: no loaded file has an LC_RPATH"});
    if (!name.starts_with('/') || !facts.request.root.empty()) return;
    finding.confidence = Confidence::inferred;
    finding.evidence.push_back({"not searched", "the Mac's own folders; give its disk with --root DIR"});
  }

  std::string search_hint(const Miss& /*miss*/) const override {
    return "add its folder to DYLD_LIBRARY_PATH";
  }
  std::string flag_against_undefined_symbols() const override { return "-Wl,-undefined,error"; }

  std::vector<Fix> fixes_by_finding(const Facts& facts,
                                    const std::vector<const Miss*>& misses) const override {
    Strings commands;
    for (const Miss* miss : misses) {
      const std::string& name = miss->library().name;
      const std::string change =
          name == "@rpath/" + base_name(name)
              ? "-add_rpath " + shell_quote(miss->run_path)
              : fmt("-change {} {}", shell_quote(name),
                    shell_quote(join_path(miss->run_path, base_name(miss->copies.front()))));
      add_once(commands,
               fmt("install_name_tool {} {}", change, path_argument(miss->load->shown(miss->requester()))));
    }
    std::vector<Fix> fixes;
    if (commands.size() <= 4)
      fixes.push_back({"record the folder in the file that needs it, and sign that again if you signed it",
                       join(commands, " && ")});
    fixes.push_back(fix_by_dyld_path(facts, folder_of(misses.front()->copies.front())));
    return fixes;
  }

  std::vector<Fix> fixes_by_preferring(const Facts& facts, const Load& /*load*/, std::size_t /*library*/,
                                       const Shadow& shadow) const override {
    std::vector<Fix> fixes;
    const bool is_inserted = shadow.winner.place.rule == found_by::dyld_insert;
    if (auto removal = fix_by_removing(facts, shadow); removal && (shadow.removal_cures || is_inserted))
      fixes.push_back(std::move(*removal));
    if (!is_inserted) fixes.push_back(fix_by_dyld_path(facts, folder_of(shadow.better.path)));
    return fixes;
  }

  std::optional<Fix> fix_by_removing(const Facts& /*facts*/, const Shadow& shadow) const override {
    const SearchPlace& place = shadow.winner.place;
    if (place.rule.starts_with("DYLD_")) return remove_from_variable(place, ":");
    if (place.rule != found_by::lc_rpath) return std::nullopt;
    return Fix{
        fmt("take {} out of the {}", place.entry, place.describe()),
        fmt("install_name_tool -delete_rpath {} {}", shell_quote(place.entry), path_argument(place.owner))};
  }
};

}  // namespace

const Platform& macos_platform() {
  static const MacOs platform;
  return platform;
}

}  // namespace cudalink
