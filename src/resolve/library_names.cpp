#include "cudalink/resolve/library_names.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/formats/store.hpp"
#include "cudalink/python/installed_packages.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

void add_if_nvidias(const Rules& rules, const std::string& word, LibraryNames& names) {
  const std::string name = base_name(word);
  if (!name.starts_with("lib") || !name.contains(".so") || !is_native_name(name) || name.ends_with('.') ||
      !traits_of(rules, name).nvidia)
    return;
  Strings& same = names[library_stem(name)];
  add_once(same, name);
  std::ranges::sort(same, std::greater(), library_version);
}

}  // namespace

const Strings& library_name_needles() {
  static const Strings needles{".so"};
  return needles;
}

LibraryNames nvidia_libraries_named(const Rules& rules, const Strings& literals) {
  LibraryNames names;
  for (const std::string& literal : literals) {
    if (!literal.contains(' ')) add_if_nvidias(rules, literal, names);
  }
  return names;
}

LibraryNames nvidia_libraries_named(const Rules& rules, const Binary& binary) {
  const BinaryContents& contents = binary.contents();
  if (binary.type() != FileType::elf || !contents.symbols().has_import("dlopen")) return {};
  const Strings& literals = contents.strings_with(library_name_needles());
  LibraryNames names = nvidia_libraries_named(rules, literals);
  // A compiler may turn a short name into machine code. Then it is left only in the error message.
  for (const std::string& literal : literals) {
    for (const std::string& word : split_items(replace_all(literal + " ", ". ", " "), " \n'\"`(),:")) {
      const Product* product = word.contains(".so") ? product_of(rules, word) : nullptr;
      if (product != nullptr && !product->first_call.empty() && !names.contains(library_stem(word)) &&
          contents.find_string(product->first_call))
        add_if_nvidias(rules, word, names);
    }
  }
  return names;
}

bool links_nvidia_library(const Rules& rules, const Binary& binary) {
  return std::ranges::any_of(binary.image().dependencies,
                             [&](const Dependency& needed) { return traits_of(rules, needed.name).nvidia; });
}

}  // namespace cudalink
