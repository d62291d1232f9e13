#pragma once

// Gathers one link's inputs, whichever kind of record they come from.

#include <set>

#include "cudalink/link/link_record.hpp"
#include "words.hpp"

namespace cudalink {

// Builds a record from the arguments of GCC, Clang, nvcc, or a GNU, Microsoft or Apple linker. --as-needed is
// not looked for: some compilers add it unasked.
class LinkLine {
 public:
  LinkLine(const std::string& file, std::size_t line, Strings working_folders);

  void add_arguments(const Words& words) { add_arguments(words, record_.file); }
  // A library or an object, as a map or a trace lists it.
  void add_file(const std::string& path, std::size_t line) { add_file(path, line, record_.file, false); }

  bool has_inputs() const { return has_inputs_; }
  LinkRecord& record() { return record_; }

 private:
  struct Mode {
    bool whole = false;
    bool only_static = false;
  };

  void add_arguments(const Words& words, const std::string& file);
  // These return whether they knew the word.
  bool add_mode_flag(const std::string& flag);
  bool add_microsoft_flag(const Word& word, const std::string& file);
  bool add_flag_with_value(std::string_view flag, const Word& value, const std::string& file);

  void add_file(const std::string& path, std::size_t line, const std::string& file, bool whole);
  void add_searched(const std::string& name, std::size_t line, const std::string& file);
  void add_response_file(const std::string& path);

  LinkRecord record_;
  Mode mode_;
  std::vector<Mode> pushed_modes_;
  std::set<std::string> response_files_;
  bool has_inputs_ = false;
};

// "app" for a path in CMakeFiles/app.dir; otherwise empty.
std::string cmake_target_of(std::string_view path);

}  // namespace cudalink
