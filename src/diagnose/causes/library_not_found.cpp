#include <algorithm>

#include "../../fixes/platform.hpp"
#include "../../fixes/search_path.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/python/host.hpp"
#include "cudalink/tables/system_libraries.hpp"

namespace cudalink {
namespace {

using Group = std::vector<const Miss*>;

bool is_interpreter(const Miss& miss) { return miss.library().file.place.rule == found_by::interpreter; }

// The row that says where a library of Windows or macOS comes from, if one does.
const SystemLibrary* package_of(const Facts& facts, const Miss& miss) {
  if (miss.load->input.binary->type() == FileType::elf) return nullptr;
  const SystemLibrary& row = system_library(facts.rules, miss.library().name);
  return row.remedy.empty() ? nullptr : &row;
}

// Misses that one step cures are one finding.
std::string cause_of(const Facts& facts, const Miss& miss) {
  const LibraryTraits& traits = traits_of(facts.rules, miss.library().name);
  if (miss.left_to_host) return "host of " + miss.load->input.shown;
  if (miss.left_to_program) return "program of " + miss.load->input.container;
  if (const SystemLibrary* package = package_of(facts, miss)) return package->name;
  if (miss.is_of_other_system) return "system of " + miss.load->input.binary->image().machine;
  if (!miss.copies.empty() && !is_interpreter(miss)) return folder_of(miss.copies.front());
  if (!miss.other_versions.empty() && traits.nvidia) return "another CUDA";
  // On Windows they come as one install, in one folder.
  if (traits.nvidia && miss.load->input.binary->type() == FileType::pe) return "no CUDA";
  return library_stem(miss.library().name);
}

void add_places_tried(const Miss& miss, Finding& finding) {
  std::vector<std::pair<std::string, Strings>> lists;
  for (const Candidate& candidate : miss.tried()) {
    const std::string rule =
        candidate.place.rule == found_by::default_folder ? "default folders" : candidate.place.describe();
    if (lists.empty() || lists.back().first != rule) lists.emplace_back(rule, Strings{});
    add_once(lists.back().second, candidate.place.folder.empty() ? candidate.path : candidate.place.folder);
  }
  for (const auto& [rule, folders] : lists)
    finding.evidence.push_back({"tried", fmt("{}: {}", rule, join_first(folders, 64))});
}

void add_copy(const Facts& facts, const Group& group, Finding& finding) {
  const Miss& first = *group.front();
  for (const std::string& copy : first.copies) finding.evidence.push_back({"a copy is at", copy});
  std::ranges::move(platform_of(*first.load).fixes_by_finding(facts, group),
                    std::back_inserter(finding.fixes));
}

// The framework whose own files lead to the miss. Empty if there is none.
std::string framework_behind(const Facts& facts, const Miss& miss) {
  const Load& load = *miss.load;
  for (const std::size_t link : load.record().chain_to(miss.requester())) {
    if (const Layout* layout = framework_of_part(facts.rules, load.library(link).name))
      return layout->framework;
  }
  return load.framework != nullptr && load.extension == nullptr ? load.framework->row->name : "";
}

void add_package(const Facts& facts, const Miss& miss, const SystemLibrary& package, Finding& finding) {
  finding.evidence.push_back({"part of", package.name});
  if (const std::string framework = framework_behind(facts, miss);
      !framework.empty() && !package.redistributable)
    finding.fixes.push_back(
        {fmt("install another release of {}: this one should have shipped the file", framework)});
  finding.fixes.push_back(fix_by_installing(package, *miss.load));
}

void add_other_versions(const Facts& facts, const Miss& miss, Finding& finding) {
  const std::string name = base_name(miss.library().name);
  const std::string other = base_name(miss.other_versions.front());
  for (const std::string& path : miss.other_versions) finding.evidence.push_back({"installed", path});
  // cuDNN and NCCL have major versions of their own.
  const bool is_cuda =
      traits_of(facts.rules, name).nvidia && !any_glob_matches({"cudnn*", "nccl"}, library_stem(name));
  finding.message += fmt("; only another {}major version is installed, {}", is_cuda ? "CUDA " : "", other);
  finding.fixes = {
      {fmt("install the {} that provides {}; major versions can live side by side",
           is_cuda ? "CUDA release" : "package", name)},
      {fmt("install or build a release of {} that is made for {}. Do not symlink or rename {} to {}: their "
           "interfaces differ, so the program "
           "would fail later and less clearly",
           base_name(finding.file), other, other, name)}};
}

Finding not_found(const Facts& facts, const Group& group) {
  const Miss& first = *group.front();
  const Load& load = *first.load;
  Strings names;
  Strings files;
  Strings requesters;
  for (const Miss* miss : group) {
    add_once(names, miss->library().name);
    add_once(files, base_name(miss->library().name));
    add_once(requesters, base_name(miss->load->shown(miss->requester())));
  }
  Finding finding{
      .rule = "library-not-found",
      .severity = severity_in(facts, first.stage, true),
      .confidence = first.stage.run_time == nullptr ? Confidence::proven : Confidence::inferred,
      .file = load.shown(first.requester()),
      .message = fmt("{} {}: {} cannot be found", load.input.shown,
                     first.stage.run_time == nullptr ? "will not load" : "loads, but will fail later",
                     join_first(names, 6)),
      .evidence = {{"needed as", describe_chain(load, first.index)}},
      .cause = cause_of(facts, first)};
  if (requesters.size() > 1) finding.evidence.push_back({"needed by", join_first(requesters, 6)});
  add_slice_evidence(load, finding);
  add_opener_evidence(load, first.stage, finding);
  if (first.left_to_host) {
    const std::string& framework = framework_of_part(facts.rules, names.front())->framework;
    finding.severity = Severity::note;
    finding.confidence = Confidence::inferred;
    finding.message = fmt("{} loads only after {} is imported, which brings {}", load.input.shown, framework,
                          join_first(names, 6));
    finding.fixes = {{"check it against an environment with --python ENV"}};
  } else if (first.left_to_program) {
    finding.severity = Severity::note;
    finding.confidence = Confidence::inferred;
    finding.message = fmt("{} loads only in a program that finds {}, elsewhere in {}", load.input.shown,
                          join_first(names, 6), load.input.container);
    finding.fixes = {{"scan the program that loads it"}};
  } else if (first.is_of_other_system) {
    const std::string& machine = load.input.binary->image().machine;
    finding.message = fmt("{} is built for {}, and this system has no {} for that machine", load.input.shown,
                          machine, join_first(names, 6));
    finding.fixes = {
        {fmt("check it against the unpacked root file system of an {} machine with --root DIR", machine)}};
  } else if (is_interpreter(first)) {
    finding.message =
        fmt("{} will not start: its loader, {}, does not exist", load.input.shown, names.front());
    finding.evidence = {{"at run time", "\"No such file or directory\", although the program is there"}};
    finding.fixes = {{"run it on the kind of system that it was built for, or build it for this one"}};
  } else {
    const Platform& platform = platform_of(load);
    platform.add_symptom(facts, first, finding);
    add_places_tried(first, finding);
    if (const SystemLibrary* package = package_of(facts, first)) {
      add_package(facts, first, *package, finding);
      if (!first.copies.empty()) add_copy(facts, {&first}, finding);
    } else if (!first.copies.empty()) {
      add_copy(facts, group, finding);
    } else if (!first.other_versions.empty()) {
      add_other_versions(facts, first, finding);
    } else if (const Layout* layout = framework_of_part(facts.rules, names.front())) {
      finding.fixes = {{fmt("install a {} build that has {}, or rebuild {} against the one that is installed",
                            layout->framework, base_name(names.front()), base_name(finding.file))}};
    } else {
      finding.fixes = {{fmt("install the package that provides {}, or {}", join_first(files, 6),
                            platform.search_hint(first))}};
    }
  }
  return finding;
}

Finding backend_is_gone(const Facts& facts, const Backend& backend) {
  const std::string& core = backend.load->shown(backend.core);
  const std::string name = replace_all(base_name(backend.load->library(backend.core).name),
                                       backend.layout->core, backend.files.front());
  return {
      .rule = "library-not-found",
      .severity = facts.request.require_cuda || facts.request.needs_gpu ? Severity::error : Severity::warning,
      .confidence = Confidence::inferred,
      .file = core,
      .message =
          fmt("this is a CUDA build of {}, but {} is missing or cannot be loaded", backend.framework(), name),
      .evidence = {{"loads", core}, {"shows CUDA", backend.sign}},
      .fixes = {{fmt("reinstall {}, or copy the file from the same build into {}", backend.framework(),
                     folder_of(core))}},
      .cause = backend.files.front()};
}

}  // namespace

void check_library_not_found(const Facts& facts, Findings& findings) {
  std::map<std::string, Group> groups;
  for (const Miss& miss : facts.misses) {
    const Library& library = miss.library();
    const bool is_absent =
        library.state == Library::State::not_found && (!library.rejection || miss.is_of_other_system);
    if (is_absent && !traits_of(facts.rules, library.name).driver)
      groups[cause_of(facts, miss)].push_back(&miss);
  }
  for (auto& [cause, group] : groups) {
    std::ranges::stable_partition(group, [](const Miss* miss) { return miss->stage.run_time == nullptr; });
    findings.push_back(not_found(facts, group));
  }
  for (const Backend& backend : facts.backends) {
    const auto is_backend = [&](const Miss& miss) {
      return contains(backend.files, library_stem(miss.library().name));
    };
    if (backend.state == Backend::State::gone && std::ranges::none_of(facts.misses, is_backend))
      findings.push_back(backend_is_gone(facts, backend));
  }
}

}  // namespace cudalink
