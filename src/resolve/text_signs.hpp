// What single strings say about CUDA.
#pragma once

#include <string_view>

namespace cudalink {

// Such as "CUDA Tree Learner was not enabled in this build".
bool says_cuda_is_left_out(std::string_view literal);

}  // namespace cudalink
