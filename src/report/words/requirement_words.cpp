// The words for what a package requires or lists, and does not get.
#include "cudalink/base/path.hpp"
#include "loader_words.hpp"
#include "problems.hpp"

namespace cudalink {

Words words(const Analysis& /*analysis*/, const Finding& finding, const LibraryTooOld& problem) {
  const OldLibrary& old = *problem.old;
  const std::string user = old.load->extension != nullptr ? old.user->label() : old.load->framework->label();
  Words words{fmt("{} needs {} {} or later, and gets {}", user, old.product->name, old.needed.text(),
                  old.release.text())};
  words.add("loads", old.wheel != nullptr ? fmt("{}, of {}", old.library().path(), old.wheel->label())
                                          : describe_find(old.library().file));
  Strings requirements;
  for (const LibraryTooOld* each : finding.problems<LibraryTooOld>())
    add_once(requirements, fmt("{} by {}", each->old->requirement.text(), each->old->user->name));
  words.add("required", join_first(requirements, 3));
  if (old.shadow) words.add("a newer copy", describe_find(old.shadow->better));
  add_loader_error(problem.error, words);
  if (problem.is_refused && !problem.error)
    words.add("at run time",
              fmt("it refuses a {} that is older than the one that it was built with", old.product->name));
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& finding, const RequirementNotMet& problem) {
  using enum UnmetRequirement::Kind;
  const UnmetRequirement& unmet = *problem.unmet;
  const std::string user = unmet.user->label();
  Words words;
  if (unmet.kind == numpy_abi) {
    words.message =
        fmt("{} was compiled against NumPy 1, and NumPy {} is installed", user, unmet.installed->version);
    if (!unmet.module.empty()) words.add("its module", unmet.module);
    words.add_symptom(unmet.module.empty()
                          ? "Numpy is not available"
                          : "A module that was compiled using NumPy 1.x cannot be run in NumPy 2");
  } else {
    words.message = fmt("{} requires {}, {}", user, unmet.requirement.text(),
                        unmet.kind == absent ? "which is not installed"
                                             : fmt("and {} is installed", unmet.installed->version));
  }
  if (unmet.kind == compatible) words.message += ", which is meant to serve as well";
  if (!unmet.lacking_library.empty())
    words.add("so it lacks", unmet.lacking_library + ", which is nowhere on the search path either");
  if (unmet.through != nullptr) words.add("through", unmet.through->label());
  Strings others;
  for (const RequirementNotMet* each : finding.problems<RequirementNotMet>()) {
    if (each->unmet->user != unmet.user) add_once(others, each->unmet->user->name);
  }
  if (!others.empty()) words.add("likewise", join_first(others, 6));
  add_loader_error(problem.error, words);
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& /*finding*/, const RecordedFileBroken& problem) {
  const BrokenFile& file = *problem.file;
  const std::string subject = fmt("{} of {}", base_name(file.path), file.owner->label());
  Words words{subject + " has gone", {{"installed as", file.path}}};
  if (!file.damage) return words;
  if (file.damage->kind() == Error::Kind::unreadable) {
    words.message = fmt("{} is unreadable: {}", subject, file.damage->what());
    return words;
  }
  words.message = fmt("{} is {}: it has {} of the {} that were installed", subject,
                      file.size < *file.recorded_size ? "cut off" : "damaged", with_commas(file.size),
                      count_of(*file.recorded_size, "byte"));
  if (file.size > 0) words.add("reading it", file.damage->what());
  return words;
}

Words words(const Analysis& /*analysis*/, const Finding& finding, const NamedLibraryAbsent& problem) {
  Strings names;
  for (const Case& each : finding.cases) add_once(names, each.subject.library);
  const bool is_at_import = problem.library->need == AbsentLibrary::Need::at_import;
  return {fmt("{} {}: {} cannot be found", problem.package->label(),
              is_at_import ? "cannot be imported" : "may fail later", join_first(names, 6)),
          {{"opened by", fmt("{}, with {}", problem.library->opener, is_at_import ? "ctypes" : "dlopen")}}};
}

}  // namespace cudalink
