// Tells what kind of record of a link a file is, and finds such records in a build folder.

#include <algorithm>

#include "cudalink/base/error.hpp"
#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/link/read_records.hpp"
#include "cudalink/os/files.hpp"
#include "formats.hpp"

namespace cudalink {
namespace {

// CMake runs FOLDER/CMakeFiles/TARGET.dir/link.txt in FOLDER.
LinkRecords read_cmake_script(const std::string& path, const std::string& target) {
  const auto at = path.rfind("CMakeFiles/");
  const std::string folder =
      at != std::string::npos ? path.substr(0, at) : join_path(folder_of(path), "../..");
  LinkRecords records = read_commands({path, read_record_text(path), {tidy_path(folder)}});
  for (LinkRecord& record : records) {
    record.build_system = BuildSystem::cmake;
    record.cmake_target = target;
  }
  return records;
}

LinkRecords read_any_kind(const std::string& path) {
  if (lower_case(path).ends_with(".ninja")) return read_ninja_file(path);
  if (const std::string target = cmake_target_of(absolute_path(path));
      base_name(path) == "link.txt" && !target.empty())
    return read_cmake_script(path, target);
  // The build may have run where the record lies, or where this program does.
  const RecordFile file{path, read_record_text(path), {folder_of(path), "."}};
  if (file.text.contains("\nninja_required_version")) return read_ninja_file(path);
  for (const auto read : {read_map, read_dependency_file, read_commands, read_input_list}) {
    if (LinkRecords records = read(file); !records.empty()) return records;
  }
  return {};
}

void find_records(const FileSystem& files, const std::string& folder, Strings& paths) {
  const bool is_cmakes_own = base_name(folder) == "CMakeFiles";
  for (const FolderEntry& entry : files.list(folder)) {
    const std::string path = join_path(folder, entry.name);
    if (entry.type != FileStatus::Type::folder) {
      // A multi-configuration build has one for each configuration.
      if (!is_cmakes_own && glob_matches("build*.ninja", entry.name)) paths.push_back(path);
    } else if (!is_cmakes_own) {
      try {
        find_records(files, path, paths);
      } catch (const Error&) {
        continue;  // other jobs of a running build make and remove folders
      }
    } else if (files.exists(join_path(path, "link.txt"))) {
      paths.push_back(join_path(path, "link.txt"));
    }
  }
}

}  // namespace

std::vector<LinkRecord> read_link_records(const std::string& path) {
  if (host_file_system()->is_folder(path)) throw Error::foreign("it is a folder; name it with --build-dir");
  LinkRecords records = read_any_kind(path);
  if (records.empty()) {
    throw Error::foreign(
        "it holds no link command, and is no dependency file, trace or GNU ld map. A build prints its "
        "commands with VERBOSE=1 or -v");
  }
  return records;
}

std::vector<LinkRecord> read_build_folder(const std::string& folder) {
  const auto files = host_file_system();
  if (files->is_file(folder)) throw Error::foreign("it is a file; name it with --link-record");
  Strings paths;
  find_records(*files, tidy_path(folder), paths);
  if (paths.empty()) {
    throw Error::foreign(
        "it holds no link.txt or build.ninja; give the log of another build system with --link-record");
  }
  LinkRecords records;
  for (const std::string& path : paths) {
    try {
      std::ranges::move(read_any_kind(path), std::back_inserter(records));
    } catch (const Error& error) {
      // A nested build may be half configured. A file whose record is lost here is reported as skipped.
      const bool is_nested =
          path.ends_with(".ninja") && folder_of(path) != tidy_path(folder) && paths.size() > 1;
      if (!is_nested) throw error.within(path);
    }
  }
  return records;
}

}  // namespace cudalink
