// The dependency graph of `tree`, for Graphviz.

#include "cudalink/base/path.hpp"
#include "cudalink/report/text.hpp"
#include "tree_view.hpp"

namespace cudalink {
namespace {

std::string quoted(const std::string& text) {
  return "\"" +
         replace_all(replace_all(replace_all(printable(text), "\\", "\\\\"), "\"", "\\\""), "&", "&amp;") +
         "\"";
}

const char* style_of(const Library& library) {
  if (library.state == Library::State::assumed || library.may_be_elsewhere) return ", style=dotted";
  return library.is_missing() ? ", color=red, fontcolor=red" : "";
}

}  // namespace

std::string tree_dot(const Analysis& analysis, const std::string& why) {
  std::string text = "digraph libraries {\n  rankdir=LR;\n  node [shape=box];\n";
  std::set<std::string> written;
  const auto write = [&](const std::string& line) {
    if (written.insert(line).second) text += "  " + line + ";\n";
  };
  for (const Load& load : analysis.loads) {
    const auto node = [&](std::size_t index) {
      const Library& library = load.library(index);
      std::string id = quoted(library.is_loaded() ? library.path() : library.name);
      write(fmt("{} [label={}{}]", id, quoted(base_name(library.name)), style_of(library)));
      return id;
    };
    node(load.root());
    for (const auto& [from, edges] : TreeView(load, why).edges) {
      for (const auto& [to, opened] : edges) {
        const Library& library = load.library(to);
        const std::string rule(library.needed_by == from ? library.file.place.rule : "");
        const std::string source = node(from);
        write(fmt("{} -> {} [label={}{}]", source, node(to), quoted(rule),
                  opened || library.delayed ? ", style=dashed" : ""));
      }
    }
  }
  return text + "}\n";
}

}  // namespace cudalink
