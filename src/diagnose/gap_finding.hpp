#pragma once

#include "../fixes/search_path.hpp"

namespace cudalink {

// What every finding about missing symbols shares. The message reads "USER will not load: " and then
// `reason`.
Finding gap_finding(const Facts& facts, const Gap& gap, std::string rule, const std::string& reason);
// "version GLIBCXX_3.4.30", "foo(int)" or "foo(int) and 3 more symbols"
std::string what_is_missing(const Gap& gap);
// The error that the real loader prints for the gap.
std::string loader_error(const Gap& gap);

}  // namespace cudalink
