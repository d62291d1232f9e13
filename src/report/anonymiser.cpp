// Takes the user's name and home folder out of a report that is meant to be posted in public.

#include "anonymiser.hpp"

#include <algorithm>

#include "cudalink/base/environment.hpp"
#include "cudalink/base/file_system.hpp"
#include "cudalink/base/path.hpp"
#include "cudalink/os/files.hpp"
#include "cudalink/os/this_process.hpp"

namespace cudalink {
namespace {

constexpr std::string_view stand_in = "USER";

// These accounts name nobody, and are words that a report needs. Jetson's default user is "nvidia".
bool names_nobody(const std::string& name) { return contains({"", "root", "user", "nvidia", "cuda"}, name); }

bool continues_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; }
bool continues_name(char letter) { return continues_word(letter) || letter == '_' || letter == '-'; }

// Replaces `lower` in any letter case, where neither neighbour continues it.
std::string replace_whole(const std::string& text, const std::string& lower, std::string_view with,
                          bool (*continues)(char)) {
  const std::string searched = lower_case(text);
  std::string result;
  std::size_t copied = 0;
  for (auto at = searched.find(lower); at != std::string::npos; at = searched.find(lower, at + 1)) {
    const std::size_t end = at + lower.size();
    const bool follows_flag = at >= 2 && text[at - 2] == '-' && text[at - 1] == 'L';
    const bool starts_inside_word = at > 0 && continues(text[at - 1]) && !follows_flag;
    if (at < copied || starts_inside_word || continues(text[end])) continue;
    result.append(text, copied, at - copied).append(with);
    copied = end;
  }
  return result + text.substr(copied);
}

// The homes of other accounts too: the user's own in Windows, seen from WSL, or that of whoever built a file.
std::string hide_owners_of_homes(std::string text) {
  for (const std::string_view parent : {"/home/", "/Users/", "\\Users\\"}) {
    for (auto at = text.find(parent); at != std::string::npos; at = text.find(parent, at + 1)) {
      const std::size_t start = at + parent.size();
      // A Windows account's name may hold a blank.
      const std::size_t end = std::min(text.find_first_of("/\\:;,'\"\n", start), text.size());
      const bool ends_component = text[end] == '/' || text[end] == '\\';
      const std::size_t length = (ends_component ? end : std::min(end, text.find(' ', start))) - start;
      if (length > 0) text.replace(start, length, stand_in);
    }
  }
  return text;
}

}  // namespace

Anonymiser::Anonymiser() {
  const Environment environment = Environment::of_this_process();
  Strings homes{environment.value("HOME")};
  Strings names{environment.value("USER"), environment.value("LOGNAME"), environment.value("SUDO_USER")};
  if (const auto account = current_account()) {
    homes.push_back(account->home);
    names.push_back(account->name);
  }
  for (const std::string& home : homes) {
    if (!home.starts_with('/') || tidy_path(home) == "/") continue;
    for (const std::string& path : {tidy_path(home), host_file_system()->real_path(home)})
      add_once(homes_, lower_case(printable(path)));
  }
  std::ranges::sort(homes_, std::greater(), &std::string::size);
  for (const std::string& name : names) {
    if (!names_nobody(lower_case(name))) add_once(names_, lower_case(printable(name)));
  }
}

std::string Anonymiser::operator()(std::string text) const {
  for (const std::string& home : homes_) text = replace_whole(text, home, "~", continues_name);
  for (const std::string& name : names_) text = replace_whole(text, name, stand_in, continues_word);
  return hide_owners_of_homes(std::move(text));
}

}  // namespace cudalink
