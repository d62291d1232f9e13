#pragma once

// Makes a report fit to post in public.

#include "cudalink/base/text.hpp"

namespace cudalink {

// Takes out of a text what says who ran cudalink: a home folder becomes "~", and a user's name "USER".
class Anonymiser {
 public:
  // Learns the names from this process's account and variables.
  Anonymiser();

  std::string operator()(std::string text) const;

 private:
  Strings homes_;  // longest first
  Strings names_;
};

}  // namespace cudalink
