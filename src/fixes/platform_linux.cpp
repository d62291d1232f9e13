#include "cudalink/base/path.hpp"
#include "platform.hpp"
#include "search_path.hpp"

namespace cudalink {
namespace {

class Linux final : public Platform {
 public:
  std::string error_for(const Gap& gap) const override {
    if (!gap.versions.empty()) return fmt("version `{}' not found", gap.versions.front());
    const Import& first = *gap.symbols.front();
    return fmt("undefined symbol: {}{}{}", first.name, first.version.empty() ? "" : ", version ",
               first.version);
  }

  // This loader names the right file itself.
  void add_symptom(const Facts& /*facts*/, const Miss& /*miss*/, Finding& /*finding*/) const override {}

  std::string search_hint(const Miss& /*miss*/) const override { return "add its folder to LD_LIBRARY_PATH"; }
  std::string flag_against_undefined_symbols() const override { return "-Wl,--no-undefined"; }

  std::vector<Fix> fixes_by_finding(const Facts& facts,
                                    const std::vector<const Miss*>& misses) const override {
    const Miss& first = *misses.front();
    if (first.library().name.contains('/')) {
      Strings commands;
      for (const Miss* miss : misses) {
        add_once(commands, fmt("patchelf --replace-needed {} {} {}", shell_quote(miss->library().name),
                               shell_quote(facts.context.files->as_target_sees(miss->copies.front())),
                               file_argument(*miss->load, miss->requester())));
      }
      return {{"point the entry at that copy", join(commands, " && ")}};
    }
    std::vector<Fix> fixes;
    if (first.cache_is_stale)
      fixes.push_back(
          {"ld.so.conf lists that folder, but the loader reads only its cache; as root, rebuild it",
           ldconfig_command(facts)});
    fixes.push_back(fix_by_library_path(facts, folder_of(first.copies.front())));
    Strings commands;
    for (const Miss* miss : misses)
      add_once(commands, add_run_path_command(*miss->load, miss->requester(), miss->run_path,
                                              miss->copy_needs_its_folder));
    if (commands.size() <= 4)
      fixes.push_back(unless_split(
          {first.run_path}, {"record the folder in the file that needs it (when you link: -Wl,-rpath,FOLDER)",
                             join(commands, " && ")}));
    return fixes;
  }

  std::vector<Fix> fixes_by_preferring(const Facts& facts, const Load& load, std::size_t library,
                                       const Shadow& shadow) const override {
    if (load.library(library).is_loaded()) return fixes_for(facts, shadow);
    // No variable comes before an RPATH.
    if (shadow.winner.place.rule == found_by::rpath) return {};
    return {fix_by_library_path(facts, folder_of(shadow.better.path))};
  }

  std::optional<Fix> fix_by_removing(const Facts& facts, const Shadow& shadow) const override {
    return cudalink::fix_by_removing(facts, shadow);
  }
};

}  // namespace

const Platform& linux_platform() {
  static const Linux platform;
  return platform;
}

}  // namespace cudalink
