#include "cudalink/tables/messages.hpp"

#include <algorithm>

#include "cudalink/base/error.hpp"
#include "cudalink/tables/causes.hpp"

namespace cudalink {
namespace {

// A bare number means too many things. These are the words that programs put before a CUDA code.
constexpr std::string_view before_code[] = {"CUDA error",
                                            "CUDA error code",
                                            "CUDA error: error code",
                                            "CUDA failure",
                                            "CUDA driver error",
                                            "CUDA runtime error",
                                            "CudaAPIError",
                                            "cuda*() failed with error",
                                            "CUresult",
                                            "cuInit returned",
                                            "cuInit() failed",
                                            "cuDriverGetVersion()",
                                            "cudaGetDeviceCount returned",
                                            "CUDA initialization failure with error",
                                            "error == cudaSuccess",
                                            "cuInit: UNKNOWN ERROR",
                                            "cuda driver library init failure"};
// The same for a text such as "invalid argument".
constexpr std::string_view before_text[] = {"CUDA error",
                                            "CUDA driver error",
                                            "CUDA runtime error",
                                            "cuda runtime error (*)",
                                            "cuda* failed with error",
                                            "Triton Error [CUDA]",
                                            "GPUassert",
                                            "CUDA failure",
                                            "Gpu API call"};

struct ErrorCode : KnownError {
  static constexpr std::string_view table = "error_codes";

  static ErrorCode from(const Row& row) {
    const int code = row.version("code")->major_part();
    const std::string text = row.text("text");
    KnownError error{.name = join(row.list("names"), ", "),
                     .texts = row.list("names"),
                     .causes = row.list("causes"),
                     .why = row.text("why"),
                     .fixes = row.list("fixes"),
                     .windows_fixes = row.list("windows_fixes"),
                     .code = code,
                     .is_foreseen = true};
    if (error.causes.empty()) error.causes.emplace_back(rule_name(RuleId::not_an_install_problem));
    if (row.flag("distinct")) {
      error.texts.push_back(text);
    } else if (!text.empty()) {
      for (const std::string_view words : before_text) error.texts.push_back(fmt("{}: {}", words, text));
      error.texts.push_back(fmt("Error {}: {}", code, text));
      error.texts.push_back(fmt("code: {}, reason: {}", code, text));
    }
    for (const std::string_view words : before_code) error.texts.push_back(fmt("{} {}", words, code));
    return {std::move(error)};
  }
};

void check_causes(const Rules& rules, const KnownError& error) {
  if (error.causes.empty())
    throw Error::of_option("--rules", fmt(": the error \"{}\" has no cause", error.name));
  for (const std::string& rule : error.causes) {
    if (find_cause(rules, rule) != nullptr) continue;
    const Strings similar = similar_words(rule, rule_ids(rules));
    throw Error::of_option(
        "--rules", fmt(": the error \"{}\" names the rule \"{}\", which does not exist{}", error.name, rule,
                       similar.empty() ? "" : fmt("; did you mean {}?", similar.front())));
  }
}

}  // namespace

KnownError KnownError::from(const Row& row) {
  return {.name = row.text("name"),
          .texts = row.list("texts"),
          .causes = row.list("causes"),
          .why = row.text("why"),
          .fixes = row.list("fixes"),
          .windows_fixes = row.list("windows_fixes"),
          .note = row.text("note"),
          .framework = row.text("framework"),
          .package = row.text("package"),
          .names_missing = row.flag("names_missing"),
          .by_release = row.flag("by_release"),
          .libraries = row.list("library"),
          .tool = row.text("tool").empty() ? std::nullopt : std::optional(tool_named(row.text("tool"))),
          .is_foreseen = row.flag("foreseen"),
          .is_weak = row.flag("weak") || row.flag("harmless"),
          .is_harmless = row.flag("harmless")};
}

Inference Inference::from(const Row& row) {
  return {{.name = row.text("name"),
           .causes = row.list("causes"),
           .why = row.text("why"),
           .fixes = row.list("fixes"),
           .names_missing = true,
           .is_weak = row.flag("weak"),
           .is_inferred = true},
          row.list("in_line"),
          row.list("in_text"),
          row.list("unless"),
          row.list("outranks")};
}

const std::vector<Inference>& inferences(const Rules& rules) {
  for (const Inference& each : rules.all<Inference>()) {
    check_causes(rules, each.error);
    for (const Strings* names : {&each.in_line, &each.in_text, &each.unless}) {
      for (const std::string& name : *names) {
        if (!std::ranges::contains(rules.all<WordClass>(), name, &WordClass::name))
          throw Error::of_option("--rules",
                                 fmt(": the inference \"{}\" names the class \"{}\", which does not exist",
                                     each.error.name, name));
      }
    }
  }
  return rules.all<Inference>();
}

std::vector<KnownError> known_errors(const Rules& rules) {
  std::vector<KnownError> errors = rules.all<KnownError>();
  std::ranges::copy(rules.all<ErrorCode>(), std::back_inserter(errors));
  for (const KnownError& error : errors) check_causes(rules, error);
  return errors;
}

}  // namespace cudalink
