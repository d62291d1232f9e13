#pragma once

#include <stdexcept>
#include <string>

namespace cudalink {

// The one exception type. Parsers give the cause; whoever catches it adds the file's name.
class Error : public std::runtime_error {
 public:
  enum class Kind { unreadable, foreign, damaged, usage };

  Error(Kind kind, const std::string& cause) : std::runtime_error(cause), kind_(kind) {}
  static Error unreadable(const std::string& cause) { return {Kind::unreadable, cause}; }
  static Error foreign(const std::string& cause) { return {Kind::foreign, cause}; }
  static Error damaged(const std::string& cause) { return {Kind::damaged, cause}; }
  static Error usage(const std::string& cause) { return {Kind::usage, cause}; }

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

}  // namespace cudalink
