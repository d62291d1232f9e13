// A fix as a description and a command. Where the command cannot be pasted, the description says why.

#include "cudalink/fixes/fixes.hpp"
#include "cudalink/report/command_text.hpp"
#include "cudalink/report/words.hpp"

namespace cudalink {

FixText text_of(const Fix& fix) {
  using enum Fix::Obstacle;
  const std::string& what = fix.description;
  switch (fix.obstacle) {
    case none: break;
    case colon_in_path:
      return {
          fmt("take the colon out of the name {}, since the loader splits there; then {}", fix.about, what)};
    case unknown_index:
      return {
          fmt("{}: run `{}` with the --index-url that the framework's install page gives for {}. Without it, "
              "pip takes another build",
              what, command_text(fix), fix.about)};
    case before_packing:
      return {fmt("{}; do it before {} is packed, from the top of its files: {}", what, fix.about,
                  command_text(fix))};
    case after_installing: return {fmt("once {} is installed, {}", fix.about, what)};
    case after_unpacking: return {fmt("once {} is unpacked, {}", fix.about, what)};
  }
  return {what, command_text(fix)};
}

std::vector<FixText> fix_texts_for(const Analysis& analysis, const Finding& finding) {
  std::vector<FixText> texts;
  for (const Fix& fix : fixes_for(analysis, finding)) texts.push_back(text_of(fix));
  return texts;
}

std::vector<FixText> fix_texts_from(const Strings& written) {
  std::vector<FixText> fixes;
  for (const std::string& fix : written) {
    const auto colon = fix.ends_with('`') ? fix.rfind(": `") : std::string::npos;
    fixes.push_back({fix.substr(0, colon),
                     colon == std::string::npos ? "" : fix.substr(colon + 3, fix.size() - colon - 4)});
  }
  return fixes;
}

}  // namespace cudalink
