#include "cudalink/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace cudalink {

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t index)>& work) {
  // Each may hold as much memory as the largest read.
  constexpr std::size_t most_threads = 2;
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::future<void>> helpers(
      std::max<std::size_t>(
          1, std::min({most_threads, count, std::size_t{std::thread::hardware_concurrency()}})) -
      1);
  for (std::future<void>& helper : helpers) helper = std::async(take_turns);
  take_turns();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace cudalink
