// Makes errors from errno values and from wrong uses of an option.

#include "cudalink/base/error.hpp"

#include <system_error>

namespace cudalink {

Error Error::from_errno(int number) {
  const std::error_code code(number, std::generic_category());
  const bool is_denied = code == std::errc::permission_denied;
  return {Kind::unreadable, code.message(), is_denied ? Reason::permission_denied : Reason::other};
}

Error Error::of_option(std::string_view option, const std::string& rest) {
  Error error = usage(std::string(option) + rest);
  error.option_length_ = option.size();
  return error;
}

}  // namespace cudalink
