#pragma once

// What the checks share that deal with the loader's failures.

#include "cudalink/diagnose/finding.hpp"

namespace cudalink {

// A library of the load as the file at fault.
Subject subject_of(const Load& load, std::size_t library);
Subject subject_of(const MissingLibrary& missing);
Subject subject_of(const UnresolvedSymbols& unresolved);

// With the file that lacks the symbols as its cause.
Case case_of(const Analysis& analysis, const UnresolvedSymbols& unresolved, RuleId rule, Problem problem);

// For a problem of packages that causes what the loader would report. Its case supersedes the loader's own,
// and becomes an error. `first` keeps the first such failure.
void stand_in_for(const UnresolvedSymbols& unresolved, Case& found, LoaderError& first);
void stand_in_for(const MissingLibrary& missing, Case& found, LoaderError& first);

}  // namespace cudalink
