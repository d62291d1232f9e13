// A library that is at fault fails every scanned file that loads it, and a baseline has to know which those
// were.

#include "subjects.hpp"

namespace cudalink {
namespace {

// The scanned files that load each library.
class Users {
 public:
  explicit Users(const Loads& loads) {
    for (const Load& load : loads) {
      binaries_.emplace(load.input.shown, load.input.binary);
      for (const std::size_t index : load.loaded()) {
        const Library& library = load.library(index);
        binaries_.emplace(library.path(), library.binary);
        if (index != load.root()) users_[library.binary].push_back(&load);
      }
    }
  }

  Strings of(const std::string& file) const {
    const auto binary = binaries_.find(file);
    const auto loads = binary == binaries_.end() ? users_.end() : users_.find(binary->second);
    if (loads == users_.end()) return {};
    Strings files;
    for (const Load* load : loads->second) files.push_back(load->input.shown);
    return files;
  }

 private:
  std::map<std::string_view, const Binary*> binaries_;
  std::map<const Binary*, std::vector<const Load*>> users_;
};

// These are about how a file was built, and make no other file fail.
bool concerns_only_its_file(RuleId rule) {
  return rule == RuleId::required_arch_missing || rule == RuleId::surplus_arch;
}

}  // namespace

void complete_subjects(const Analysis& analysis, Cases& cases) {
  std::optional<Users> users;
  for (Case& found : cases) {
    Subject& subject = found.subject;
    const auto owner = analysis.owners.find(subject.file);
    if (subject.package.empty() && owner != analysis.owners.end()) subject.package = owner->second;

    if (subject.scanned.empty() && !concerns_only_its_file(found.rule)) {
      if (!users) users.emplace(analysis.loads);
      subject.scanned = users->of(subject.file);
    }
    // The launch test's own process has no name.
    std::erase(subject.scanned, "");
  }
}

}  // namespace cudalink
