#pragma once

// What the loaders of Windows and macOS share: each symbol is bound to one library, and the system's own
// libraries are not here to look at.

#include "cudalink/loader/foreign_system.hpp"
#include "cudalink/loader/process.hpp"

namespace cudalink {

class ForeignProcess : public Process {
 public:
  bool accepts(const Binary& binary) const override { return !reject(binary); }

 protected:
  ForeignProcess(ForeignSystem& system, FileType format, const std::string& machine)
      : system_(system), format_(format) {
    record_.machine = machine;
  }

  // The loader's own words for a file that it refuses.
  virtual std::string message_for(const Rejection& rejection, const Binary& binary) const = 0;
  // Whether the search goes on after a candidate that was rejected.
  virtual bool passes_over(const Rejection& rejection) const = 0;

  // Takes the first candidate that will do. Returns the index of a file that is loaded already, or else
  // leaves the outcome in `library`.
  std::optional<std::size_t> search(Library& library, const std::vector<Candidate>& paths) const;
  static void assume(Library& library, std::string_view reason);
  // Assumes a library that is not found, if a package that its wheel requires would install it.
  void leave_to_requirement(Library& library, const std::vector<Candidate>& paths) const;
  // Lists the library in the step that is under way. Later requests for `key` get it, unless that is empty.
  std::size_t add(Library library, const std::string& key);
  std::optional<std::size_t> known_as(const std::string& key) const;
  // Returns the step's index.
  std::size_t finish_step(std::size_t root);

  const Image& image_of(std::size_t library) const;
  const SymbolTable& symbols_of(std::size_t library) const;
  // The process has no program: a library stands in for it.
  bool is_library_alone() const { return image_of(0).kind != Image::Kind::program; }

  ForeignSystem& system_;
  LoadStep step_;

 private:
  std::optional<Rejection> reject(const Binary& binary) const;

  FileType format_;
  std::unordered_map<std::string, std::size_t> by_key_;
  std::unordered_map<const Binary*, std::size_t> by_file_;
};

// The machines that a file has code for.
Strings machines_of(const Image& image);
std::unique_ptr<Process> start_windows_process(ForeignSystem& system, const std::string& path,
                                               const Binary& binary);
std::unique_ptr<Process> start_dyld_process(ForeignSystem& system, const std::string& path,
                                            const Binary& binary);

}  // namespace cudalink
