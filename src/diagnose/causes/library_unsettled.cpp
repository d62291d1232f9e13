// Notes on libraries of Windows and macOS that do not stop a load here, but may on the real machine.

#include <algorithm>

#include "../../fixes/platform.hpp"
#include "../../fixes/search_path.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/tables/system_libraries.hpp"

namespace cudalink {
namespace {

struct Absent {
  const Load* load = nullptr;
  std::size_t first = 0;
  Strings names;
  Strings requesters;

  void add(const Load& where, std::size_t index) {
    if (load == nullptr) *this = {&where, index};
    const Library& library = where.library(index);
    const auto is_same = [&](const std::string& name) {
      return lower_case(name) == lower_case(library.name);
    };
    if (std::ranges::none_of(names, is_same)) names.push_back(library.name);
    add_once(requesters, base_name(where.shown(*library.needed_by)));
  }

  Finding note(const std::string& message) const {
    Finding finding{.rule = "library-not-found",
                    .severity = Severity::note,
                    .confidence = Confidence::inferred,
                    .file = load->shown(*load->library(first).needed_by),
                    .message = message,
                    .evidence = {{"needed as", describe_chain(*load, first)}}};
    if (requesters.size() > 1) finding.evidence.push_back({"needed by", join_first(requesters, 6)});
    return finding;
  }
};

Finding installed_elsewhere(const Facts& facts, const Absent& absent) {
  const SystemLibrary& package = system_library(facts.rules, absent.names.front());
  const std::string names = join_first(absent.names, 6);
  if (absent.load->input.binary->type() == FileType::macho) {
    Finding finding = absent.note(fmt("{} must come with the program, which was not scanned", names));
    finding.fixes = {{"scan the program that loads " + base_name(finding.file)}};
    return finding;
  }
  Finding finding = absent.note(fmt("the Windows machine must have {}, which these files do not bring: {}",
                                    package.name.empty() ? "NVIDIA's libraries" : package.name, names));
  finding.fixes = {
      package.remedy.empty()
          ? Fix{"if they are missing there, install the CUDA toolkit or NVIDIA's wheels of those versions"}
          : fix_by_installing(package, *absent.load),
      {"check the machine itself: mount its disk, and add --root DIR and --env PATH=..."}};
  return finding;
}

Finding delayed(const Absent& absent) {
  const Library& library = absent.load->library(absent.first);
  Finding finding = absent.note(
      fmt("{} loads, but a call into a delay-loaded DLL will fail: {} {}", absent.load->input.shown,
          library.name, library.rejection ? "is " + library.rejection->cause : "cannot be found"));
  if (library.rejection) finding.rule = "library-unloadable";
  finding.evidence.push_back({"at run time", "exception 0xC06D007E, unless the caller checks first"});
  finding.fixes = {{fmt("if you need what {} does, put a working copy on the search path", library.name)}};
  return finding;
}

Finding ambiguous(const Library& library) {
  return {.rule = "library-shadowed",
          .severity = Severity::note,
          .confidence = Confidence::inferred,
          .file = library.path(),
          .message =
              fmt("cannot tell which {} wins: Windows promises no order among added folders", library.name),
          .evidence = {{"judged", library.path()}, {"differs", library.rival}},
          .fixes = {{"keep one of the two"}}};
}

}  // namespace

void check_library_unsettled(const Facts& facts, Findings& findings) {
  std::map<std::pair<FileType, std::string>, Absent> by_package;
  std::map<std::string, Absent> by_delayed_name;
  for (const Load& load : facts.loads) {
    if (load.input.binary->type() == FileType::elf) continue;
    for (const Stage& stage : load.stages) {
      for (const std::size_t index : load.step(stage).closure) {
        const Library& library = load.library(index);
        if (!library.rival.empty()) findings.push_back(ambiguous(library));
        if (library.may_be_elsewhere) {
          by_package[{load.input.binary->type(), system_library(facts.rules, library.name).name}].add(load,
                                                                                                      index);
        } else if (library.delayed && library.is_missing()) {
          by_delayed_name[lower_case(library.name)].add(load, index);
        }
      }
    }
  }
  for (const auto& [package, absent] : by_package) findings.push_back(installed_elsewhere(facts, absent));
  for (const auto& [name, absent] : by_delayed_name) findings.push_back(delayed(absent));
}

}  // namespace cudalink
