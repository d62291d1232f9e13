#pragma once

#include "cudalink/explain/explanation.hpp"
#include "cudalink/report/words.hpp"

namespace cudalink {

Words words_for(const Explanation& explanation, const Suspect& suspect);
// None for a cause that is not there, since its advice would mislead: a CPU-only build needs no link flag.
std::vector<FixText> fix_texts_for(const Explanation& explanation, const Suspect& suspect);

}  // namespace cudalink
