#include "archive_fixes.hpp"

#include "cudalink/base/path.hpp"

namespace cudalink {
namespace {

// How a path reads within a shell word, whether or not the word as a whole needs quotes.
std::string as_in_command(const std::string& path) {
  const std::string word = shell_quote(" " + path);
  return word.substr(word.find(' ') + 1, word.size() - word.find(' ') - 2);
}

void adapt(const FileSystem& files, const MountedArchive& archive, Fix& fix) {
  std::string relative = fix.command;
  const std::string absolute = as_in_command(files.as_target_sees(archive.path));
  for (const std::string& path : {as_in_command(archive.path), absolute, as_in_command(archive.shown)})
    relative = replace_all(relative, path + "/", "./");
  const bool sets_variable = fix.command.starts_with("export ");
  if (relative == fix.command && !(sets_variable && fix.command.contains(absolute))) return;
  const std::string name = base_name(archive.shown);
  fix.description = sets_variable ? fmt("once {} is {}, {}", name,
                                        archive.is_wheel() ? "installed" : "unpacked", fix.description)
                                  : fmt("{}; do it before {} is packed, from the top of its files: {}",
                                        fix.description, name, relative);
  fix.command.clear();
}

}  // namespace

void adapt_fixes_to_archives(const Facts& facts, Findings& findings) {
  for (const MountedArchive& archive : facts.context.files->archives()) {
    for (Finding& finding : findings) {
      for (Fix& fix : finding.fixes) adapt(*facts.context.files, archive, fix);
    }
  }
}

}  // namespace cudalink
