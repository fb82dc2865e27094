#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "grading/comparison.hpp"
#include "grading/phrases.hpp"
#include "units/notation.hpp"
#include "units/scan.hpp"

// Text is equal up to spacing, articles, plurals and the case of ordinary words. In symbols case
// matters: Co is not CO.
namespace orrery::grading {
namespace {

using namespace scan;
using Words = std::vector<std::string>;

constexpr std::size_t max_text_bytes = 4096;
constexpr std::string_view explanations =
    ", because| because|, since| since |, as |, which| which |, due to| due to |; |, meaning|—|"
    ", so |, where|, while|, whereas| whereas";
constexpr std::string_view hedges =
    "or|either|maybe|perhaps|possibly|whether|if|doubt|unlikely|wrong|false";

// Runs of letters, runs of digits, and each other sign that carries meaning.
Words words_of(std::string_view text) {
  text = undecorated(text);
  if (auto rest = text; take_phrase(rest, "the|an|a") && rest.size() > 3 && rest[0] == ' ') {
    // "A site" and "A and B" keep their letter.
    if (text[0] != 'A' || text[1] != ' ' || rest.size() > 6) text = undecorated(rest);
  }
  Words words;
  int scripts = 0;
  while (!text.empty()) {
    if (const auto word = take_while(text, is_letter); !word.empty()) {
      const auto letter = word.size() > 2 ? letter_named(lower(word)) : "";
      words.emplace_back(letter.empty() ? word : letter);
    } else if (is_digit(peek(text))) {
      words.emplace_back(take_while(text, is_digit));
    } else if (take(text, "_(") || take(text, "^(")) {
      ++scripts;
    } else if (scripts > 0 && take(text, ")")) {
      --scripts;
    } else if (take(text, "->")) {
      words.emplace_back("→");
    } else if (take_any(text, " \n_^\"").empty()) {
      const bool after_word = !words.empty() && !is_digit(words.back()[0]) &&
                              (words.back().size() > 1 || is_letter(words.back()[0]));
      const auto sign = take_character(text);
      const bool joins_words = sign == "-" && after_word && is_letter(peek(text));
      if (!joins_words) words.emplace_back(sign);
    }
  }
  return words;
}

// "AaBb", but not the numeral II or the bases GGCC.
bool has_alleles(std::string_view word) {
  return word.size() >= 4 && is_genotype(word) && lower(word).find_first_not_of("acgtu") != npos;
}

bool is_ordinary(std::string_view word) {
  const auto rest = word.substr(1);
  return is_letter(word[0]) &&
         (std::ranges::all_of(rest, is_lower) || std::ranges::all_of(word, is_upper));
}

// The words run together, with ordinary ones in lower case and in the singular.
std::string spelling(const Words& words, bool in_prose) {
  const bool formula = !in_prose && std::ranges::any_of(words, [](const std::string& word) {
    return is_digit(word[0]) || word == "=" || word == "(";
  });
  std::string text;
  for (const auto& word : words) {
    const bool small_word = in_prose && (word.size() == 1 || std::ranges::all_of(word, is_upper) ||
                                         starts_with_phrase(word, "of|in|no|up|to|on|at|by|it|is"));
    const bool folds =
        is_ordinary(word) && !formula && !has_alleles(word) && (word.size() > 2 || small_word);
    auto folded = folds ? lower(word) : word;
    if (folds && word.size() > 4 && folded.ends_with('s')) folded.pop_back();
    if (is_digit(word[0]) && is_digit(peek(text, text.size() - 1))) text += ' ';
    text += folded;
  }
  return text;
}

bool is_equal(std::string_view a, std::string_view b) {
  const bool in_prose = has_prose(a) || has_prose(b);
  const auto spelled = spelling(words_of(a), in_prose);
  return !spelled.empty() && spelled == spelling(words_of(b), in_prose);
}

std::optional<bool> as_truth(std::string_view text) {
  text = undecorated(text);
  if (text == "是" || text == "否") return text == "是";
  const bool yes = take_phrase(text, "yes|true");
  if (!yes && !take_phrase(text, "no|false")) return std::nullopt;
  // "No reaction" and "yes or no" are no truth values.
  if (!text.empty() && !starts_with_phrase(text, ",|.|;|:|!|(|—|because|since") &&
      !text.starts_with(" - ")) {
    return std::nullopt;
  }
  return yes;
}

// The answer without the explanation or the remark in brackets that follows it.
std::string_view head_of(std::string_view text) {
  auto end = std::min(find_phrase(text, explanations), find_phrase(text, ", not "));
  if (const auto dash = text.find(" - "); dash < end && has_prose(text.substr(dash))) end = dash;
  const auto remark = text.rfind(" (");
  // "Iron (III)" and "glucose (or fructose)" are not remarks.
  if (remark < end && text.find(')', remark) + 2 >= std::min(end, text.size()) &&
      !starts_with_phrase(text.substr(remark + 2), "i|ii|iii|iv|v|vi|vii|+|-")) {
    end = remark;
  }
  if (end >= text.size()) return text;
  return starts_with_phrase(text.substr(end + 2), hedges) ? text : text.substr(0, end);
}

// Whether `expected` is what follows a verb, as in "The reaction is exothermic".
bool is_predicate(std::string_view sentence, std::string_view expected) {
  constexpr std::string_view verbs = "is|are|was|be|called|known as|as|it|:|=";
  for (auto at = find_phrase(sentence, verbs); at < sentence.size();
       at = find_phrase(sentence, verbs)) {
    sentence.remove_prefix(at);
    take_phrase(sentence, verbs);
    take_phrase(sentence, "therefore|thus|most likely|likely|clearly|indeed|not");
    if (is_equal(sentence, expected)) return true;
  }
  return false;
}

// Why two texts that are not equal cannot be the same thing in other words, or nothing.
std::string_view plain_difference(std::string_view found, std::string_view expected) {
  const auto a = words_of(found);
  const auto b = words_of(expected);
  const auto skeleton = [](const Words& words) {
    std::string letters;
    for (const auto& word : words) {
      const bool descriptor = words.size() > 1 && starts_with_phrase(word, "r|s|e|z|d|l|cis|trans");
      if (is_letter(word[0]) && !descriptor) letters += lower(word);
    }
    return letters;
  };
  const auto has_capital = [](std::string_view text) {
    return std::ranges::any_of(text, is_upper);
  };
  if (!skeleton(a).empty() && skeleton(a) == skeleton(b)) {
    if (lower(found) != lower(expected)) {
      return a.size() == b.size() ? "they differ in a number, a sign or a descriptor" : "";
    }
    return has_capital(found) == has_capital(expected) || !std::ranges::all_of(found, is_letter) ||
                   has_alleles(expected)
               ? "they differ in letter case, which matters in symbols"
               : "";
  }
  const auto is_formula_of_elements = [](std::string_view text) {
    return is_upper(peek(text)) && !text.contains(' ') && !has_prose(text) &&
           std::ranges::any_of(text, is_digit);
  };
  const auto elements = [&](const Words& words) {
    const auto all = skeleton(words);
    std::set<char> letters(all.begin(), all.end());
    letters.erase('h');  // a SMILES string leaves hydrogen out
    return letters;
  };
  if (is_formula_of_elements(found) && is_formula_of_elements(expected) &&
      elements(a) != elements(b)) {
    return "they are different formulas";
  }
  return "";
}

}  // namespace

Comparison compare_texts(std::string_view found, std::string_view expected) {
  if (found == expected) return {Agreement::Same, "equal text"};
  Comparison unknown{Agreement::Unknown, "the texts differ, but may mean the same"};
  if (found.size() > max_text_bytes || expected.size() > max_text_bytes) return unknown;
  // NO is nitric oxide, unless it answers a yes or a no.
  const auto truth = expected == "NO" && found != "no" ? std::nullopt : as_truth(expected);
  if (const auto given = as_truth(found); given && truth) {
    if (given != truth) return {Agreement::Different, "the opposite answer"};
    // Where both go on to give reasons, the reasons are part of the answer.
    if (found.size() < 8 || expected.size() < 8) return {Agreement::Same, "the same truth value"};
  }
  const auto head = head_of(found);
  if (is_equal(found, expected) || is_equal(head, expected)) return {Agreement::Same, "equal text"};
  if (!has_phrase(head, hedges) && is_predicate(head, expected)) {
    if (!has_phrase(head, negations)) return {Agreement::Same, "the sentence states it"};
    if (has_phrase(head, "is not|are not")) return {Agreement::Different, "the sentence denies it"};
  }
  if (truth && is_quantity(found) && found != "0" && found != "1") {
    return {Agreement::Different, "a number is not a yes or a no"};
  }
  const auto difference = plain_difference(undecorated(head), expected);
  return difference.empty() ? unknown : Comparison{Agreement::Different, std::string(difference)};
}

}  // namespace orrery::grading
