#pragma once

#include "cudalink/report/json.hpp"

namespace cudalink {

// The "environment" of a report by `doctor`.
Json environment_json(const Analysis& analysis);

Json packages_json(const Diagnosis& diagnosis);

}  // namespace cudalink
