#include "inference.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "cudalink/base/path.hpp"
#include "plain_words.hpp"

namespace cudalink {
namespace {

constexpr std::size_t most_readings = 2;
constexpr std::size_t longest_paste = 40;  // in lines
constexpr std::size_t longest_statement = 1000;
constexpr std::size_t longest_line_quoted = 160;

struct Statement {
  std::string text;
  std::uint64_t line = 0;
  Strings words;
  std::uint64_t last_line = line;
};

// The folders of a path say nothing of an error: /usr/local/cuda/x is only x.
std::string without_folders(const std::string& line) {
  Strings words = split_items(line, " \t");
  for (std::string& word : words) {
    const bool is_path = std::ranges::count(word, '/') + std::ranges::count(word, '\\') > 1;
    if (is_path && !word.contains(".h")) word.erase(0, word.find_last_of("/\\"));
  }
  return join(words, " ");
}

// A traceback shows code, which speaks of errors that did not happen.
std::vector<Statement> statements_in(const std::vector<Excerpt>& excerpts) {
  std::vector<Statement> statements;
  for (const Excerpt& excerpt : excerpts) {
    std::uint64_t number = excerpt.line;
    bool is_after_frame = false;
    for (const std::string& line : split(excerpt.text, "\n")) {
      const std::string text(trim(line).substr(0, longest_statement));
      const bool is_frame = text.contains("File \"") && text.contains("\", line ") && !text.contains("Error");
      const bool is_code = std::exchange(is_after_frame, is_frame) && line.starts_with("    ") &&
                           !text.contains("Error:") && !text.starts_with("raise ");
      if (!is_frame && !is_code && !text.empty())
        statements.push_back({text, number, plain_words(without_folders(text))});
      ++number;
    }
  }
  return statements;
}

// A message that was wrapped ends no sentence, and goes on in lower case.
std::vector<Statement> with_wrapped_lines_joined(const std::vector<Statement>& lines) {
  std::vector<Statement> joined;
  for (const Statement& line : lines) {
    const bool goes_on = !joined.empty() && line.text.front() >= 'a' && line.text.front() <= 'z' &&
                         !joined.back().text.ends_with('.') &&
                         joined.back().text.size() < longest_line_quoted &&
                         !split_items(line.text, " ").front().ends_with(':');
    if (!goes_on) {
      joined.push_back(line);
      continue;
    }
    joined.back().text += " " + line.text;
    joined.back().last_line = line.line;
    std::ranges::copy(line.words, std::back_inserter(joined.back().words));
  }
  return joined;
}

// The packages that a traceback runs through say what an error is about, where its own words do not.
Statement packages_in(const std::vector<Excerpt>& excerpts) {
  Statement packages;
  for (const Excerpt& excerpt : excerpts) {
    const Strings folders = split_items(excerpt.text, "/\\");
    for (std::size_t at = 1; at < folders.size(); ++at) {
      if (folders[at - 1] != "site-packages" && folders[at - 1] != "dist-packages") continue;
      if (const Strings words = plain_words(folders[at]); !words.empty())
        add_once(packages.words, words.front());
    }
  }
  return packages;
}

// A known error leaves room only for the readings that make it more exact.
bool has_room_for(const Inference& inference, const std::vector<Sighting>& known) {
  return std::ranges::all_of(known, [&](const Sighting& each) {
    return each.error->is_weak || contains(inference.outranks, each.error->causes.front());
  });
}

class Vocabulary {
 public:
  explicit Vocabulary(const Rules& rules) {
    for (const WordClass& each : rules.all<WordClass>()) {
      for (const std::string& phrase : each.words)
        phrases_[each.name].push_back(split_items(lower_case(phrase), " "));
    }
  }

  bool holds(const Statement& statement, const std::string& word_class) {
    const auto [known, is_new] = answers_.try_emplace({&statement, word_class});
    if (is_new) {
      known->second = std::ranges::any_of(phrases_[word_class], [&](const Strings& phrase) {
        return find_phrase(statement.words, phrase).has_value();
      });
    }
    return known->second;
  }

 private:
  std::map<std::string, std::vector<Strings>> phrases_;
  std::map<std::pair<const Statement*, std::string>, bool> answers_;
};

Sighting sighting_in(const Statement& statement, const Inference& inference) {
  const std::string line = join(split_items(statement.text, " \t\r"), " ");
  Sighting sighting{.error = &inference.error, .text = line, .line = statement.line, .context = line};
  if (line.size() > longest_line_quoted)
    sighting.text = line.substr(0, line.rfind(' ', longest_line_quoted)) + " ...";
  for (const std::string& word : split_items(line, " '\"`():,;{}[]\\")) {
    const std::string name = base_name(word.substr(0, word.find_last_not_of('.') + 1));
    if (any_glob_matches({"lib*.so", "lib*.so.[0-9]*", "*.dll"}, name)) add_once(sighting.subjects, name);
  }
  return sighting;
}

}  // namespace

std::vector<Sighting> infer_sightings(const Rules& rules, const std::vector<Excerpt>& excerpts,
                                      const std::vector<Sighting>& known) {
  const std::vector<Statement> lines = statements_in(excerpts);
  const std::vector<Statement> statements = with_wrapped_lines_joined(lines);
  const Statement packages = packages_in(excerpts);
  Vocabulary vocabulary(rules);
  const auto is_in_text = [&](const std::string& word_class) {
    return vocabulary.holds(packages, word_class) ||
           std::ranges::any_of(statements,
                               [&](const Statement& each) { return vocabulary.holds(each, word_class); });
  };

  // Each line of a paste was chosen. A whole log is full of remarks on what is absent and is not needed.
  const auto may_be_error = [&](const Statement& statement) {
    return lines.size() <= longest_paste ||
           (vocabulary.holds(statement, "alarm") && !vocabulary.holds(statement, "aside"));
  };

  std::vector<Sighting> readings;
  for (const Inference& inference : inferences(rules)) {
    if (!has_room_for(inference, known) || readings.size() == most_readings) continue;
    const auto fits = [&](const Statement& statement) {
      const auto holds = [&](const std::string& word_class) {
        return vocabulary.holds(statement, word_class);
      };
      const auto is_read = [&](const Sighting& each) {
        return each.line >= statement.line && each.line <= statement.last_line &&
               (each.error->is_inferred || inference.outranks.empty());
      };
      return may_be_error(statement) && std::ranges::all_of(inference.in_line, holds) &&
             std::ranges::none_of(inference.unless, holds) && std::ranges::none_of(readings, is_read) &&
             std::ranges::none_of(known, is_read);
    };
    const auto found = std::ranges::find_if(statements, fits);
    if (found != statements.end() && std::ranges::all_of(inference.in_text, is_in_text))
      readings.push_back(sighting_in(*found, inference));
  }
  return readings;
}

}  // namespace cudalink
