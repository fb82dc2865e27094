#include "questions/datasets/choice_golds.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <set>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/parse_number.hpp"
#include "base/text.hpp"
#include "questions/datasets/cells.hpp"

namespace orrery {
namespace {

using Options = std::vector<std::string>;
using Chosen = std::bitset<max_options>;

// The first three are those of AnswerBase.
enum Reading : std::size_t { FromZero, FromOne, AsText, AsLetters, ReadingCount };
using ReadingSet = std::bitset<ReadingCount>;
constexpr std::array reading_names{"as an index from 0", "as an index from 1",
                                   "as an option's text", "as a letter"};

std::string letters_of(Chosen chosen) {
  std::string letters;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i]) letters += option_letter(i);
  }
  return letters;
}

// "B", "(b)", "BDE", "B, D", or "B. The option's text".
Chosen by_letters(std::string_view text, const Options& options) {
  for (std::size_t i = 0; text.size() > 1 && i < options.size(); ++i) {
    const auto rest = without_label(text, i);
    if (rest && (rest->empty() || *rest == options[i])) return Chosen().set(i);
  }
  Chosen chosen;
  for (const char letter : text) {
    if (letter == ',' || letter == ' ') continue;
    const std::size_t index = letter - (text.size() == 1 && letter >= 'a' ? 'a' : 'A');
    if (index >= options.size() || chosen[index]) return {};
    chosen.set(index);
  }
  return chosen;
}

Chosen by_index(std::string_view text, int base, const Options& options) {
  const double index = parse_number<double>(text).value_or(-1) - base;
  if (index < 0 || index >= static_cast<double>(options.size()) || index != std::floor(index)) {
    return {};
  }
  return Chosen().set(static_cast<std::size_t>(index));
}

// Letter case counts where it tells options apart, as it does Co from CO.
Chosen by_text(std::string_view text, const Options& options) {
  Chosen exact;
  Chosen alike;
  const auto number = parse_number<double>(text);
  for (std::size_t i = 0; i < options.size(); ++i) {
    exact[i] = options[i] == text;
    alike[i] = number ? parse_number<double>(options[i]) == number
                      : options[i].size() == text.size() && lower(options[i]) == lower(text);
  }
  return exact.any() ? exact : alike;
}

// The pieces of "B, D and E" or of a list.
std::vector<std::string> pieces_of(const Json& gold) {
  std::vector<std::string> pieces;
  if (gold.is_array() || parse_literal(text_at(gold, ""))) {
    for (const auto& piece : as_list(gold)) pieces.push_back(cell_text(piece));
    return pieces;
  }
  const auto words = replace_all(replace_all(cell_text(gold), ",", " "), ";", " ");
  for (const auto word : split(words, ' ')) {
    if (!word.empty() && word != "and") pieces.emplace_back(word);
  }
  return pieces;
}

// What one gold would choose under each reading.
struct Candidates {
  std::array<Chosen, ReadingCount> chosen;
  ReadingSet fitting;
  bool is_numeric = false;
  bool text_is_repeated = false;  // two options have the gold's text

  Candidates(const Json& gold, const Options& options) {
    const auto pieces = pieces_of(gold);
    const auto by_pieces = [&](const auto& read) {
      Chosen all;
      for (const auto& piece : pieces) {
        const Chosen some = read(piece);
        if (some.none()) return Chosen();
        all |= some;
      }
      return all;
    };
    const auto whole_or_by_pieces = [&](const auto& read) {
      const Chosen whole = read(cell_text(gold));
      return whole.any() ? whole : by_pieces(read);
    };
    chosen[FromZero] = by_pieces([&](const auto& text) { return by_index(text, 0, options); });
    chosen[FromOne] = by_pieces([&](const auto& text) { return by_index(text, 1, options); });
    chosen[AsLetters] =
        whole_or_by_pieces([&](const auto& text) { return by_letters(text, options); });
    chosen[AsText] = whole_or_by_pieces([&](const auto& text) {
      const Chosen matches = by_text(text, options);
      text_is_repeated |= matches.count() > 1;
      return matches;
    });
    for (std::size_t reading = 0; reading < ReadingCount; ++reading) {
      fitting[reading] = chosen[reading].any();
    }
    is_numeric = std::ranges::all_of(
        pieces, [](auto& piece) { return parse_number<double>(piece).has_value(); });
  }
};

std::string quoted_gold(const Item& item) {
  return fmt::format("the answer \"{}\"", clip(cell_text(item.gold.answer), 60));
}

// Sets the gold's letters, unless the `readings` differ: then it says how.
std::optional<std::string> settle(Item& item, const Candidates& candidates, ReadingSet readings) {
  std::set<std::string> outcomes;
  for (std::size_t reading = 0; reading < ReadingCount; ++reading) {
    if (readings[reading]) outcomes.insert(letters_of(candidates.chosen[reading]));
  }
  if (outcomes.size() == 1) {
    if (readings[AsText] && candidates.text_is_repeated) {
      throw bad_input("{} is the text of several options; give its letter", quoted_gold(item));
    }
    item.gold.answer = *outcomes.begin();
    return std::nullopt;
  }
  std::vector<std::string> meanings;
  for (std::size_t reading = 0; reading < ReadingCount; ++reading) {
    if (!(readings.any() ? readings : candidates.fitting)[reading]) continue;
    meanings.push_back(
        fmt::format("{} {}", letters_of(candidates.chosen[reading]), reading_names.at(reading)));
  }
  return fmt::format("{} is {}{}; say how answers are written with --answer-base 0, 1 or text",
                     quoted_gold(item), fmt::join(meanings, " and "),
                     readings.any() ? "" : ", but no one reading fits every row");
}

// A mark on only the questions whose gold has several letters would give part of the gold away.
void mark_multiple(std::vector<Item>& items, const std::vector<RowFacts>& facts,
                   const std::vector<std::size_t>& with_several, Problems& problems) {
  std::set<std::string> sources;
  for (const auto i : with_several) {
    const auto& item = items[i];
    if (item.question.multiple) continue;
    if (facts[i].says_multiple) {
      problems.add(item.place, quoted_gold(item) + " has several options, but `multiple` is false");
    } else if (sources.insert(item.source).second) {
      notice(fmt::format(
          "{}: {} is several options, so all questions{} without a `multiple` value allow several",
          item.place, quoted_gold(item), item.source.empty() ? "" : " of " + item.source));
    }
  }
  for (std::size_t i = 0; i < items.size(); ++i) {
    auto& question = items[i].question;
    if (facts[i].says_multiple || question.options.empty()) continue;
    question.multiple = sources.contains(items[i].source);
  }
}

}  // namespace

void settle_choice_golds(std::vector<Item>& items, const std::vector<RowFacts>& facts,
                         Problems& problems) {
  std::vector<std::pair<std::size_t, Candidates>> golds;
  auto fit_all = ReadingSet().set();
  auto fit_numbers = ReadingSet().set();
  const auto stated = [&](std::size_t i, const Candidates& candidates) {
    if (!facts[i].answer_base) return ReadingSet();
    return ReadingSet().set(std::to_underlying(*facts[i].answer_base)) & candidates.fitting;
  };
  for (std::size_t i = 0; i < items.size(); ++i) {
    const auto& options = items[i].question.options;
    if (options.empty()) continue;
    const Candidates candidates(items[i].gold.answer, options);
    const bool must_be_as_stated = facts[i].answer_base && candidates.is_numeric;
    if ((must_be_as_stated ? stated(i, candidates) : candidates.fitting).none()) {
      problems.add(items[i].place,
                   fmt::format("{} is none of the options A to {}{}{}", quoted_gold(items[i]),
                               option_letter(options.size() - 1), must_be_as_stated ? " " : "",
                               must_be_as_stated
                                   ? reading_names.at(std::to_underlying(*facts[i].answer_base))
                                   : ""));
      continue;
    }
    golds.emplace_back(i, candidates);
    if (stated(i, candidates).any()) continue;
    fit_all &= candidates.fitting;
    if (candidates.is_numeric) fit_numbers &= candidates.fitting;
  }
  // Letters are our own layout, so they win where they fit, even if an option's text is "A".
  if (fit_all[AsLetters]) fit_all = ReadingSet().set(AsLetters);

  std::vector<std::size_t> with_several;
  for (const auto& [i, candidates] : golds) {
    auto readings = stated(i, candidates);
    if (readings.none()) readings = fit_all;
    if (readings.none()) readings = candidates.is_numeric ? fit_numbers : candidates.fitting;
    problems.attempt(items[i].place, [&] {
      const auto doubt = settle(items[i], candidates, readings);
      // It is the same for every row, and a row that has a problem may yet settle it.
      if (doubt && problems.empty()) throw bad_input("{}", *doubt);
      if (!doubt && items[i].gold.answer.get_string().size() > 1) with_several.push_back(i);
    });
  }
  mark_multiple(items, facts, with_several, problems);
  if (fit_numbers.count() == 1 && !fit_numbers[AsText] && problems.empty()) {
    notice(fmt::format("reading a numeric answer {}, since only that fits every row",
                       reading_names.at(fit_numbers[FromZero] ? FromZero : FromOne)));
  }
}

}  // namespace orrery
