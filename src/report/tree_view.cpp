#include "tree_view.hpp"

#include <algorithm>

#include "cudalink/base/path.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {
namespace {

bool is_called(const Library& library, const std::string& name) {
  const std::string stem = library_stem(library.name);
  const bool is_dll = lower_case(name).ends_with(".dll");
  return (is_dll && glob_matches(lower_case(name), lower_case(base_name(library.name)))) ||
         glob_matches(name, base_name(library.name)) || name == library.path() ||
         name == base_name(library.path()) ||
         (!library_version(name) && (stem == library_stem(name) || "lib" + stem == lower_case(name)));
}

}  // namespace

TreeView::TreeView(const Load& load, const std::string& why) {
  const auto add = [&](std::size_t from, Edge edge) {
    if (!std::ranges::contains(edges[from], edge.to, &Edge::to)) edges[from].push_back(edge);
  };
  // Preloads and the interpreter hang on the program, although it names neither.
  for (const std::size_t index : load.record().steps[load.own_step].closure) {
    if (index != load.root() && load.library(index).needed_by == load.root()) add(load.root(), {index});
  }
  for (const Stage& stage : load.stages) {
    if (stage.step != load.own_step && stage.run_time == nullptr) continue;
    for (const std::size_t index : load.step(stage).closure) {
      for (const std::size_t needed : load.library(index).needs) add(index, {needed});
    }
    if (stage.run_time != nullptr) add(stage.opener, {load.step(stage).root, true});
  }
  if (why.empty()) return;

  for (const auto& [from, list] : edges) {
    for (const Edge& edge : list) {
      if (is_called(load.library(edge.to), why)) targets.insert(edge.to);
    }
  }
  std::set<std::size_t> leading = targets;
  const auto leads = [&](const Edge& edge) { return leading.contains(edge.to); };
  for (std::size_t before = 0; before != leading.size();) {
    before = leading.size();
    for (const auto& [from, list] : edges) {
      if (std::ranges::any_of(list, leads)) leading.insert(from);
    }
  }
  for (auto& [from, list] : edges) std::erase_if(list, std::not_fn(leads));
}

}  // namespace cudalink
