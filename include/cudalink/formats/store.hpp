#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "cudalink/formats/image.hpp"
#include "cudalink/base/error.hpp"
#include "cudalink/base/file_system.hpp"

namespace cudalink {

// Tells by the first bytes; the name matters only for PTX, COFF objects and the stump of a DLL.
FileType identify(std::string_view head, std::string_view name);

// One file, however many paths lead to it. The path by which a loader found it is kept elsewhere, because
// $ORIGIN depends on that path.
class Binary {
 public:
  Binary(const FileSystem& files, std::string path, std::size_t index);
  // A file that is not there, as the caller imagines it.
  Binary(const FileSystem& files, std::string path, std::size_t index, FileType type, Image image,
         std::unique_ptr<SymbolTable> symbols);

  // Dense, from 0.
  std::size_t index() const { return index_; }
  FileType type() const { return type_; }
  std::uint64_t size() const { return size_; }
  const std::string& head() const { return head_; }
  // Why the file could not be read or parsed. The image is then empty.
  const std::optional<Error>& problem() const { return problem_; }
  const Image& image() const { return image_; }
  // The image itself or one of its slices. Null if the file has no code for that machine.
  const Image* image_for(std::string_view machine) const;
  bool is_executable_format() const {
    return type_ == FileType::elf || type_ == FileType::pe || type_ == FileType::macho;
  }

  // Files are not kept open: a folder can hold more than a process may open.
  SourcePointer open() const { return thin_contents_ ? thin_contents_ : files_.open(path_); }
  // Read at first use. A damaged table comes back empty, and symbol_problem() says why.
  const SymbolTable& symbols() const { return symbols_for(image_.machine); }
  // Those of one slice, or else of the first.
  const SymbolTable& symbols_for(std::string_view machine) const;
  const std::optional<Error>& symbol_problem() const { return symbol_problem_; }
  // The first string literal that starts with `prefix`, or ends in a path component that does.
  std::optional<std::string> find_string(std::string_view prefix) const;
  // The dynamic symbols that the file's constructors use, apart from those that register fatbins.
  Strings constructor_references() const;

 private:
  const FileSystem& files_;
  std::string path_;
  std::size_t index_;
  FileType type_ = FileType::other;
  std::uint64_t size_ = 0;
  std::string head_;
  std::optional<Error> problem_;
  Image image_;
  SourcePointer thin_contents_;  // the members of a thin archive, which lie outside it
  mutable std::vector<std::unique_ptr<SymbolTable>> symbols_;  // by slice
  mutable std::optional<Error> symbol_problem_;
  mutable std::map<std::string, std::optional<std::string>, std::less<>> strings_;
};

// What a file of the wrong format holds: "an empty file", "a Git LFS pointer".
std::string describe_content(const Binary& binary);

// Parses each file once in a run.
class BinaryStore {
 public:
  struct Lookup {
    const Binary* binary = nullptr;
    int error = 0;  // errno, when nothing is there
  };

  explicit BinaryStore(const FileSystem& files) : files_(files) {}

  Lookup find(const std::string& path);
  // Stands in for a program that is absent. No path leads to it.
  const Binary& imagine(const std::string& path, FileType type, Image image,
                        std::unique_ptr<SymbolTable> symbols);
  std::size_t size() const { return by_id_.size(); }
  const FileSystem& files() const { return files_; }

 private:
  const FileSystem& files_;
  std::map<FileId, std::unique_ptr<Binary>> by_id_;
  std::unordered_map<std::string, Lookup> by_path_;
};

}  // namespace cudalink
