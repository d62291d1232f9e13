// Finds the symbols that dyld could not bind. Most name their library (the two-level namespace); the others
// are looked up in every loaded image.

#include "dyld_binding.hpp"

#include <algorithm>

#include "cudalink/formats/store.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

// Re-exported symbols can form a ring.
constexpr int most_forwards = 32;

// libSystem loads the runtimes of Objective-C and C++ into every process.
bool is_of_system_runtime(const std::string& symbol) {
  static const Strings patterns{
      "objc_*",        "_objc_*", "OBJC_*",  "sel_*",   "__cxa_*",  "__gxx_*", "_Z[nd][wal]*",
      "_ZSt*",         "_ZNSt*",  "_ZNKSt*", "_ZT?St*", "_ZT?NSt*", "_ZT??",   "_ZT?N10__cxxabiv1*",
      "__dynamic_cast"};
  return any_glob_matches(patterns, symbol);
}

class Binder {
 public:
  Binder(const LoadRecord& record, const Rules& rules) : record_(record), rules_(rules) {}

  void bind(std::size_t user, const std::vector<std::size_t>& scope, bool bind_now, LoadStep& step) const {
    for (const Import& import : symbols_of(user).imports()) {
      if (import.weak) continue;
      std::optional<std::size_t> provider;
      if (!import.library.empty()) provider = dependency_named(user, import.library);
      const bool is_bound = provider ? provides(*provider, import) : is_in_scope(user, import, scope);
      if (!is_bound) step.missing_symbols.push_back({user, &import, bind_now || !import.lazy, provider});
    }
  }

 private:
  const Binary& file_of(std::size_t library) const { return *record_.libraries[library].binary; }
  const Image& image_of(std::size_t library) const { return *file_of(library).image_for(record_.machine); }
  const SymbolTable& symbols_of(std::size_t library) const {
    return file_of(library).contents().symbols_for(record_.machine);
  }

  std::size_t dependency_named(std::size_t library, std::string_view name) const {
    const std::vector<Dependency>& dependencies = image_of(library).dependencies;
    const auto found = std::ranges::find(dependencies, name, &Dependency::name);
    return record_.libraries[library].needs.at(static_cast<std::size_t>(found - dependencies.begin()));
  }

  // Whether the library or one that it re-exports has the symbol. One that cannot be read is taken to have
  // it.
  bool provides(std::size_t library, const Import& import, int forwards = 0) const {
    std::vector<std::size_t> tree{library};
    for (std::size_t i = 0; i < tree.size(); ++i) {
      const Library& member = record_.libraries[tree[i]];
      if (!member.is_loaded()) return true;
      const SymbolTable& symbols = symbols_of(tree[i]);
      if (member.binary->contents().symbol_problem()) return true;
      if (const Import* other = symbols.forwarded(import); other != nullptr && !other->library.empty())
        return forwards < most_forwards &&
               provides(dependency_named(tree[i], other->library), *other, forwards + 1);
      if (symbols.satisfies(import)) return true;
      for (std::size_t n = 0; const Dependency& dependency : image_of(tree[i]).dependencies) {
        const std::size_t needed = member.needs[n++];
        if (dependency.kind == Dependency::Kind::reexported && !std::ranges::contains(tree, needed))
          tree.push_back(needed);
      }
    }
    return false;
  }

  // The linker saw the system libraries that the file names, so only the others can hide the symbol.
  bool may_be_in_shared_cache(std::size_t user, const std::string& name,
                              const std::vector<std::size_t>& scope) const {
    if (is_of_system_runtime(name)) return true;
    if (name.starts_with("_Z") || is_host_symbol(rules_, name)) return false;
    return std::ranges::any_of(scope, [&](std::size_t library) {
      return record_.libraries[library].state == Library::State::assumed &&
             !std::ranges::contains(record_.libraries[user].needs, library);
    });
  }

  // -undefined dynamic_lookup
  bool is_in_scope(std::size_t user, const Import& import, const std::vector<std::size_t>& scope) const {
    const auto has_it = [&](std::size_t library) {
      const Library& member = record_.libraries[library];
      if (member.file.place.rule == found_by::host) return is_host_symbol(rules_, import.name);
      return member.is_loaded() && symbols_of(library).satisfies(import);
    };
    return (image_of(0).kind != Image::Kind::program && is_host_symbol(rules_, import.name)) ||
           std::ranges::any_of(scope, has_it) ||
           may_be_in_shared_cache(user, std::string(import.name), scope);
  }

  const LoadRecord& record_;
  const Rules& rules_;
};

}  // namespace

void bind_mach_o(const LoadRecord& record, const Rules& rules, std::size_t user,
                 const std::vector<std::size_t>& scope, bool bind_now, LoadStep& step) {
  Binder(record, rules).bind(user, scope, bind_now, step);
}

}  // namespace cudalink
