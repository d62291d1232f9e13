// Users paste the printed fixes into a shell, so a quoted word must come out of one unchanged.

#include <catch2/catch_test_macros.hpp>
#include <cstdio>

#include "link/words.hpp"
#include "random.hpp"

using namespace cudalink;

namespace {

// What `printf` in a real bash prints for these words, each closed by a NUL.
Strings split_by_bash(const std::string& quoted_words) {
  // NOLINTNEXTLINE(bugprone-command-processor): the shell is the oracle
  std::FILE* pipe = popen(("bash -c " + shell_quote("printf '%s\\0' " + quoted_words)).c_str(), "r");
  REQUIRE(pipe != nullptr);
  std::string output;
  for (int byte = std::fgetc(pipe); byte != EOF; byte = std::fgetc(pipe)) output += static_cast<char>(byte);
  REQUIRE(pclose(pipe) == 0);
  Strings words = split(output, std::string_view("\0", 1));
  words.pop_back();
  return words;
}

}  // namespace

TEST_CASE("the splitter of link records gives a quoted word back") {
  // On purpose it takes a backslash for a Windows folder separator and splits at commas, and it has no
  // $'...'.
  constexpr std::string_view pieces[] = {"a", "Z", "7", "/", "-", "=", " ", "'", "\"", "$", "`",
                                         "&", "|", ";", ">", "#", "(", ")", "*", "~",  "é"};
  Random random(3);
  for (int round = 0; round < 2000; ++round) {
    std::string word(random.pick(pieces));
    word += random.text(pieces, 8);
    const std::string line = "gcc " + shell_quote(word) + " last";
    Strings texts;
    for (const Word& found : split_words({line, 1})) texts.push_back(found.text);
    CAPTURE(line);
    REQUIRE(texts == Strings{"gcc", word, "last"});
  }
}

TEST_CASE("bash gives a quoted word back") {
  // No redirection and no whole command is among them, so that broken quoting could do no harm here.
  constexpr std::string_view pieces[] = {"a", "7",  ",",  "=",  " ",    "'",    "\"",   "$",
                                         "`", "\\", "&",  ";",  "#",    "{",    "}",    "*",
                                         "~", "!",  "\n", "\t", "\x1b", "\x7f", "\xff", "é"};
  Random random(4);
  // Each piece alone too: beside another that needs quotes, one that was overlooked gets them anyway.
  Strings words(std::begin(pieces), std::end(pieces));
  for (int round = 0; round < 500; ++round) words.push_back(random.text(pieces, 8));
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  const Strings returned = split_by_bash(join(quoted, " "));
  REQUIRE(returned.size() == words.size());
  for (std::size_t i = 0; i < words.size(); ++i) {
    CAPTURE(quoted[i]);
    REQUIRE(returned[i] == words[i]);
  }
}
