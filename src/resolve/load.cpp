#include <algorithm>

#include "cudalink/formats/store.hpp"
#include "cudalink/loader/process.hpp"
#include "cudalink/resolve/load.hpp"
#include "cudalink/tables/libraries.hpp"

namespace cudalink {

const LoadRecord& Load::record() const { return process->record(); }

std::vector<std::size_t> Load::loaded() const {
  std::vector<std::size_t> all;
  std::vector<bool> seen(record().libraries.size());
  for (const Stage& stage : stages) {
    for (const std::size_t index : step(stage).closure) {
      if (!seen[index] && library(index).is_loaded()) all.push_back(index);
      seen[index] = true;
    }
  }
  return all;
}

std::optional<std::size_t> Load::find(const std::string& stem) const {
  for (const Stage& stage : stages) {
    for (const std::size_t index : step(stage).closure) {
      const Library& candidate = library(index);
      if (index == 0 && candidate.binary->image().kind == Image::Kind::program) continue;
      if (library_stem(candidate.name) == stem) return index;
      if (candidate.is_loaded() && library_stem(candidate.binary->image().soname) == stem) return index;
    }
  }
  return std::nullopt;
}

const std::string& Load::shown(std::size_t index) const {
  if (index == root()) return input.shown;
  return library(index).is_loaded() ? library(index).path() : library(index).name;
}

}  // namespace cudalink
