#pragma once

#include <cstddef>
#include <functional>

namespace cudalink {

// Calls `work` with each index below `count`, on a few threads, and passes on what it throws.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t index)>& work);

}  // namespace cudalink
