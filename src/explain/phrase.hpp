#pragma once

// The exact second pass over a log, at the places that the first has found.

#include "cudalink/base/text.hpp"

namespace cudalink {

// The words of an error. Only letters and digits are compared, in any case and across the prefixes of wrapped
// lines. In a word, * stands for any part of it, and punctuation between it and a letter must be there. The
// word ... stands for any few words.
class Phrase {
 public:
  struct Match {
    std::size_t begin = 0;
    std::size_t anchor_end = 0;
    std::size_t end = 0;
    // Of the first word that has a *.
    std::size_t subject_begin = 0;
    std::size_t subject_end = 0;
  };

  // Throws if it has too few letters in a row to be told from other text.
  explicit Phrase(std::string_view written);

  // The longest run of letters that every match holds, in lower case.
  const std::string& anchor() const { return parts_[anchor_].letters; }
  // The match whose anchor ends at `anchor_end`. `wrapped`: a line's prefix lies inside the anchor.
  std::optional<Match> match_around(std::string_view text, std::size_t anchor_end, bool wrapped) const;
  // The file name, symbol or operator at the first *; empty if the phrase has none.
  std::string subject(std::string_view text, const Match& match) const;

 private:
  struct Part {
    enum class Kind { letters, any_letter, star, gap, punctuation };

    Kind kind = Kind::letters;
    std::string letters;
  };

  bool match_part(std::string_view text, std::size_t at, std::size_t part, Match& match) const;
  bool match_letters(std::string_view text, std::size_t at, std::size_t part, std::size_t done,
                     Match& match) const;
  bool match_star(std::string_view text, std::size_t at, std::size_t part, Match& match) const;

  std::vector<Part> parts_;
  std::size_t anchor_ = 0;
  std::size_t reach_ = 0;  // the most letters from a match's start to its anchor's end
  // The parts of the first word that has a *.
  std::size_t subject_first_ = 0;
  std::size_t subject_past_ = 0;
};

}  // namespace cudalink
