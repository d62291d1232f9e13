#pragma once

#include "builds.hpp"

namespace cudalink {

// Finds the files that a link's inputs stand for, and tells which of them the process holds.
class LinkInputs {
 public:
  struct File {
    std::string path;  // empty if it was not found; the DLL, for an import library
    const Binary* binary = nullptr;
    bool is_archive = false;
  };

  LinkInputs(Context& context, const Load& load, const Link& link);

  const LinkRecord& record() const { return *link_.record; }
  const Binary& linked() const { return *load_.library(link_.linked).binary; }
  File find(const LinkInput& input) const;
  // Those that still exist.
  Strings objects() const;
  // The input of this stem, if the link has one.
  const LinkInput* input_named(const std::string& stem) const;

  bool is_held(const std::string& stem) const { return held_.contains(stem); }
  bool is_held(const File& file) const;
  std::optional<std::size_t> loaded(const std::string& stem) const;
  // A needed library that is nowhere to be found, and so may need others that cannot be seen.
  const std::string& blind_spot() const { return blind_spot_; }

 private:
  std::string existing(const std::string& written) const;
  std::string as_linker_would(const LinkInput& input) const;
  std::string near_the_process(const std::string& name, const std::string& import_folder = "") const;
  void add_needs_of_missing(const std::string& name);

  Context& context_;
  const Load& load_;
  const Link& link_;
  Strings searched_folders_;
  std::set<std::string> held_;
  std::map<std::string, std::size_t> loaded_;
  std::string blind_spot_;
};

}  // namespace cudalink
