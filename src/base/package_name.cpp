// The one spelling under which the names of Python distributions are compared.

#include "cudalink/base/package_name.hpp"

#include "cudalink/base/text.hpp"

namespace cudalink {

std::string normalised_name(std::string_view name) { return lower_case(join(split_items(name, "-_."), "-")); }

}  // namespace cudalink
