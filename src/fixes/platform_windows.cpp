// Commands that change files are for this machine's shell, where the files are. Those that change the search
// are for PowerShell or Python, on Windows.

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/tables/system_libraries.hpp"
#include "platform.hpp"
#include "search_path.hpp"

namespace cudalink {
namespace {

std::string as_windows_spells(const Facts& facts, const std::string& path) {
  const FileSystem& files = *facts.context.files;
  if (files.root().empty() || !is_inside(path, files.root())) return path;
  return "C:" + replace_all(files.as_target_sees(path), "/", "\\");
}

std::string powershell_quote(std::string text) {
  // PowerShell takes the typographic quotes for plain ones.
  for (const std::string quote : {"'", "\u2018", "\u2019", "\u201a", "\u201b"})
    text = replace_all(text, quote, quote + quote);
  return "'" + text + "'";
}

std::string python_quote(const std::string& text) {
  const std::string escaped = replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"");
  return "\"" + replace_all(replace_all(escaped, "\n", "\\n"), "\r", "\\r") + "\"";
}

bool is_searched_by_python(const Miss& miss) {
  return std::ranges::contains(miss.tried(), found_by::module_folder,
                               [](const Candidate& candidate) { return candidate.place.rule; });
}

Fix fix_by_path(const Facts& facts, const std::string& folder) {
  return {"in PowerShell, put its folder first in PATH",
          fmt("$env:PATH = {} + $env:PATH", powershell_quote(as_windows_spells(facts, folder) + ";"))};
}

class Windows final : public Platform {
 public:
  std::string error_for(const Gap& gap) const override {
    const std::string_view name = gap.symbols.front()->name;
    return name.starts_with('#')
               ? fmt("The ordinal {} could not be located (error 182, 0xC0000138)", name.substr(1))
               : fmt("The specified procedure could not be found (error 127, 0xC0000139): {}", name);
  }

  void add_symptom(const Facts& facts, const Miss& miss, Finding& finding) const override {
    finding.evidence.push_back(
        {"at run time", "\"The specified module could not be found\" (error 126, 0xC0000135)"});
    const std::string& opened = miss.load->library(miss.load->step(miss.stage).root).name;
    if (is_searched_by_python(miss)) {
      // For its own DLLs, torch tries PATH afterwards.
      if (lower_case(opened).ends_with(".pyd"))
        finding.evidence.push_back(
            {"not searched", "PATH, which Python 3.8 and later ignore for a module's DLLs"});
    } else if (std::ranges::none_of(facts.request.variables, [](const std::string& setting) {
                 return lower_case(setting).starts_with("path=");
               })) {
      finding.evidence.push_back({"not searched", "the Windows machine's PATH; give it with --env PATH=..."});
    }
  }

  // "at::cuda::warp_size" for ?warp_size@cuda@at@@YAHXZ. Templates and operators stay as they are.
  std::string readable(std::string_view symbol) const override {
    if (symbol.starts_with('#')) return fmt("ordinal {}", symbol.substr(1));
    const std::size_t end = symbol.find("@@");
    if (!symbol.starts_with('?') || end == std::string::npos) return demangle(symbol);
    Strings scopes = split(symbol.substr(1, end - 1), "@");
    const auto is_plain = [](const std::string& name) {
      return glob_matches("[A-Za-z_]*", name) && !name.contains('?');
    };
    if (!std::ranges::all_of(scopes, is_plain)) return std::string(symbol);
    std::ranges::reverse(scopes);
    return join(scopes, "::");
  }

  std::string search_hint(const Miss& miss) const override {
    return is_searched_by_python(miss) ? "pass its folder to os.add_dll_directory before the import"
                                       : "add its folder to PATH";
  }

  // Windows' linkers never leave a symbol undefined.
  std::string flag_against_undefined_symbols() const override { return ""; }

  std::vector<Fix> fixes_by_finding(const Facts& facts,
                                    const std::vector<const Miss*>& misses) const override {
    const Miss& first = *misses.front();
    const std::string folder = folder_of(first.copies.front());
    Strings commands;
    for (const Miss* miss : misses) {
      if (const auto tried = miss->tried(); !tried.empty())
        add_once(commands,
                 fmt("cp {} {}", path_argument(miss->copies.front()), path_argument(tried.front().path)));
    }
    std::vector<Fix> fixes{
        is_searched_by_python(first)
            ? Fix{"in Python, add its folder before the import",
                  fmt("import os; os.add_dll_directory({})", python_quote(as_windows_spells(facts, folder)))}
            : fix_by_path(facts, folder)};
    if (!commands.empty() && commands.size() <= 4)
      fixes.push_back(
          {fmt("copy it into {}", first.tried().front().place.describe()), join(commands, " && ")});
    return fixes;
  }

  std::vector<Fix> fixes_by_preferring(const Facts& facts, const Load& load, std::size_t library,
                                       const Shadow& shadow) const override {
    std::vector<Fix> fixes;
    if (shadow.winner.place.rule == found_by::path_variable)
      fixes.push_back(fix_by_path(facts, folder_of(shadow.better.path)));
    const Library& loaded = load.library(library);
    const std::vector<Candidate> places = load.process->candidates(loaded.name, loaded.needed_by.value_or(0));
    const std::string better = path_argument(shadow.better.path);
    if (!places.empty() && places.front().path != shadow.winner.path &&
        places.front().place.rule != found_by::system_folder) {
      fixes.push_back(
          {fmt("copy the right one into {}, which is searched first", places.front().place.describe()),
           fmt("cp {} {}", better, path_argument(places.front().path))});
    } else if (shadow.winner.place.rule != found_by::system_folder) {
      fixes.push_back({"put the right copy in its place",
                       fmt("cp --backup=numbered {} {}", better, path_argument(shadow.winner.path))});
    }
    return fixes;
  }

  std::optional<Fix> fix_by_removing(const Facts& /*facts*/, const Shadow& shadow) const override {
    const SearchPlace& place = shadow.winner.place;
    if (place.rule != found_by::path_variable) return std::nullopt;
    return Fix{fmt("in PowerShell, take {} out of PATH", place.entry),
               fmt("$env:PATH = ($env:PATH -split ';' -ne {}) -join ';'", powershell_quote(place.entry))};
  }
};

}  // namespace

const Platform& windows_platform() {
  static const Windows platform;
  return platform;
}

Fix fix_by_installing(const SystemLibrary& package, const Load& load) {
  const std::string& machine = load.record().machine;
  return {package.remedy,
          replace_all(package.command, "{architecture}", machine == "x86-64" ? "x64" : lower_case(machine))};
}

}  // namespace cudalink
