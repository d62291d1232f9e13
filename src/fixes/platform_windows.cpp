// Commands that change files are for this machine's shell, where the files are. Those that change the search
// are for PowerShell or Python, on Windows.

#include "cudalink/base/path.hpp"
#include "platform.hpp"

namespace cudalink {
namespace {

Fix fix_by_path(const Analysis& analysis, const std::string& folder) {
  return {"in PowerShell, put its folder first in PATH",
          Changes::variable,
          Fix::Kind::powershell,
          {PrependToVariable{"PATH", as_windows_spells(analysis.locations, folder)}}};
}

Fix fix_by_dll_folder(const Analysis& analysis, const std::string& folder) {
  return {"in Python, add its folder before the import",
          Changes::file,
          Fix::Kind::python,
          {AddDllFolder{as_windows_spells(analysis.locations, folder)}}};
}

Steps replace_and_keep(const std::string& better, const std::string& winner) {
  if (runs_on_windows) return {move_file(winner, winner + ".replaced"), copy_file(better, winner)};
  return {Run{{"cp", "--backup=numbered", Argument::path(better), Argument::path(winner)}}};
}

class Windows final : public Platform {
 public:
  std::string search_hint(const MissingLibrary& missing) const override {
    return missing.is_searched_by_python() ? "pass its folder to os.add_dll_directory before the import"
                                           : "add its folder to PATH";
  }

  // Windows' linkers never leave a symbol undefined.
  Arguments flags_against_undefined_symbols() const override { return {}; }

  Fixes fixes_by_finding(const Analysis& analysis, const MissingLibraries& libraries) const override {
    const MissingLibrary& first = *libraries.front();
    const std::string folder = folder_of(first.copies.front());
    Fixes fixes{first.is_searched_by_python() ? fix_by_dll_folder(analysis, folder)
                                              : fix_by_path(analysis, folder)};

    Steps steps;
    for (const MissingLibrary* missing : libraries) {
      if (!missing->tried->empty())
        add_once(steps, copy_file(missing->copies.front(), missing->tried->front().path));
    }
    if (!first.tried->empty() && steps.size() <= most_steps)
      fixes.push_back(
          in_this_shell(fmt("copy it into {}", first.tried->front().place.describe()), Changes::file, steps));
    return fixes;
  }

  Fixes fixes_by_preferring(const Analysis& analysis, const Library& /*library*/,
                            const Shadow& shadow) const override {
    Fixes fixes;
    const auto& [winner, better] = std::tie(shadow.winner, shadow.better.path);
    if (winner.place.rule == found_by::path_variable)
      fixes.push_back(fix_by_path(analysis, folder_of(better)));

    const std::optional<Candidate>& first = shadow.first_tried;
    if (first && first->path != winner.path && first->place.rule != found_by::system_folder) {
      fixes.push_back(
          in_this_shell(fmt("copy the right one into {}, which is searched first", first->place.describe()),
                        Changes::file, {copy_file(better, first->path)}));
    } else if (winner.place.rule != found_by::system_folder) {
      fixes.push_back(in_this_shell("put the right copy in its place", Changes::file,
                                    replace_and_keep(better, winner.path)));
    }
    return fixes;
  }

  std::optional<Fix> fix_by_removing(const Analysis& /*analysis*/, const Shadow& shadow) const override {
    const SearchPlace& place = shadow.winner.place;
    if (place.rule != found_by::path_variable) return std::nullopt;
    return Fix{fmt("in PowerShell, take {} out of PATH", place.entry),
               Changes::variable,
               Fix::Kind::powershell,
               {RemoveFromVariable{"PATH", place.entry}}};
  }
};

}  // namespace

std::string as_windows_spells(const Locations& locations, const std::string& path) {
  if (locations.root.empty() || !is_inside(path, locations.root)) return to_native_path(path);
  return "C:" + replace_all(locations.as_target_sees(path), "/", "\\");
}

const Platform& windows_platform() {
  static const Windows platform;
  return platform;
}

}  // namespace cudalink
