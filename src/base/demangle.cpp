// Turns a mangled C++ symbol back into its name, without letting a crafted one exhaust the memory.

#include <cstddef>

#include <algorithm>
#include <charconv>
#include "cudalink/base/text.hpp"

// The C++ runtime's demangler, in the one form that can be stopped. It allocates nothing.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol,
                                             void (*take)(const char*, std::size_t, void*), void* state);

namespace cudalink {
namespace {

// Each back-reference can double a name, so 400 bytes can stand for terabytes.
constexpr std::size_t longest_name = 256 << 10;

struct TooLong {};

void append(const char* piece, std::size_t size, void* name) {
  if (static_cast<std::string*>(name)->append(piece, size).size() > longest_name) throw TooLong{};
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string mangled(symbol);
  std::string name;
  try {
    const bool is_demangled =
        symbol.starts_with("_Z") && __gcclibcxx_demangle_callback(mangled.c_str(), append, &name) == 0;
    return is_demangled ? name : mangled;
  } catch (const TooLong&) {
    return mangled;
  }
}

std::string template_name(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  Strings parts;
  std::string_view rest = symbol.substr(std::min(symbol.size(), symbol.find_first_not_of("NL", 2)));
  do {
    std::size_t length = 0;
    const auto [digits_end, error] = std::from_chars(rest.begin(), rest.end(), length);
    rest = {digits_end, rest.end()};
    if (error != std::errc() || length > rest.size()) break;
    if (!rest.starts_with("_GLOBAL__N")) parts.emplace_back(rest.substr(0, length));
    rest.remove_prefix(length);
  } while (symbol.starts_with("_ZN"));
  return parts.empty() ? std::string(symbol) : join(parts, "::");
}

}  // namespace cudalink
