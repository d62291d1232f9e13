#pragma once

// Bounds the memory that the names in one file can take.

#include "cudalink/base/error.hpp"
#include "cudalink/base/text.hpp"

namespace cudalink {

// Any number of entries can point at one long name, so a small file can stand for terabytes of names.
class NameBudget {
 public:
  std::string_view spend(std::string_view name) {
    spent_ += name.size();
    if (spent_ > limit)
      throw Error::over_limit(fmt("its names add up to more than the limit of {} MiB", limit >> 20));
    return name;
  }

 private:
  static constexpr std::size_t limit = std::size_t{128} << 20;
  std::size_t spent_ = 0;
};

}  // namespace cudalink
