#include "../../fixes/platform.hpp"
#include "../../fixes/search_path.hpp"
#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

void add_fixes(const Facts& facts, const Miss& miss, Finding& finding) {
  const Rejection& rejection = *miss.library().rejection;
  const std::string& path = rejection.file.path;
  const Platform& platform = platform_of(*miss.load);
  if (miss.hidden) {
    finding.evidence.push_back({"a good copy", describe_find(miss.hidden->better)});
    if (auto removal = platform.fix_by_removing(facts, *miss.hidden); removal && miss.hidden->removal_cures)
      finding.fixes.push_back(*removal);
    finding.fixes.push_back({"move the bad file out of the way",
                             fmt("mv {} {}", path_argument(path), path_argument(path + ".unloadable"))});
  } else if (!miss.copies.empty()) {
    finding.evidence.push_back({"a good copy", miss.copies.front()});
    finding.fixes =
        platform.fixes_by_preferring(facts, *miss.load, miss.index, {rejection.file, {miss.copies.front()}});
  }
  if (rejection.kind == Rejection::Kind::git_lfs_pointer) {
    finding.fixes.push_back(
        {"fetch the real file", fmt("git -C {} lfs pull", path_argument(folder_of(path)))});
  } else if (traits_of(facts.rules, path).driver && miss.load->input.binary->type() == FileType::elf) {
    finding.fixes.push_back(
        {"delete the file from the image, so that the container runtime can mount the host's; outside a "
         "container, reinstall the driver"});
  } else if (rejection.kind == Rejection::Kind::wrong_machine) {
    const std::string& slice = miss.load->record().machine;
    finding.fixes.push_back(
        {fmt("install the {} build of {}", slice.empty() ? miss.load->input.binary->image().machine : slice,
             base_name(path))});
  } else if (rejection.kind == Rejection::Kind::static_tls) {
    finding.fixes.push_back(fix_by_preloading(facts, path));
  } else {
    finding.fixes.push_back({fmt(
        "put the real {} there: reinstall its package, or unpack it again with a tool that keeps symlinks",
        base_name(path))});
  }
}

}  // namespace

void check_library_unloadable(const Facts& facts, Findings& findings) {
  for (const Miss& miss : facts.misses) {
    const Library& library = miss.library();
    if (!library.rejection || library.rejection->kind == Rejection::Kind::executable_stack ||
        miss.is_of_other_system)
      continue;
    if (library.state == Library::State::not_found && traits_of(facts.rules, library.name).driver) continue;
    const Rejection& rejection = *library.rejection;
    const std::string& path = rejection.file.path;
    const std::string& scanned = miss.load->input.shown;
    const std::string outcome =
        scanned.empty()
            ? "CUDA cannot start"
            : scanned + (miss.stage.run_time == nullptr ? " will not load" : " loads, but will fail later");
    Finding finding{.rule = "library-unloadable",
                    .severity = severity_in(facts, miss.stage, true),
                    .file = path,
                    .message = fmt("{}: {} is {}", outcome, base_name(path), rejection.cause),
                    .evidence = {{"the file", describe_find(rejection.file)},
                                 {"at run time", fmt("\"{}\"", rejection.loader_message)}},
                    .cause = path,
                    .replaces = traits_of(facts.rules, path).driver
                                    ? std::vector<Finding::Other>{{"driver-missing"}}
                                    : std::vector<Finding::Other>{}};
    if (!scanned.empty()) {
      finding.evidence.insert(finding.evidence.begin(),
                              {"needed as", describe_chain(*miss.load, miss.index)});
      add_slice_evidence(*miss.load, finding);
      add_opener_evidence(*miss.load, miss.stage, finding);
    }
    add_fixes(facts, miss, finding);
    findings.push_back(std::move(finding));
  }
}

}  // namespace cudalink
