#include "episode/support.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "grading/answer.hpp"

namespace orrery {
namespace {

bool is_whole(const Step& step) {
  return step.call && step.delegation()->view != View::SubQuestion;
}

// Whether one of a tool's outputs, each on a line such as "$r1.energy = 2.33 eV", is `answer`.
bool has_output(const Step& step, std::string_view answer) {
  return step.result &&
         std::ranges::any_of(split(step.finding.answer, '\n'), [&](std::string_view line) {
           const auto equals = line.find(" = ");
           return equals != line.npos &&
                  compare_answers(line.substr(equals + 3), answer, {}) == Agreement::Same;
         });
}

Agreement agreement(const State& state, int a, int b) {
  const Step& first = state.step(a);
  const Step& second = state.step(b);
  const auto& [x, y] = std::tie(first.finding.answer, second.finding.answer);
  if (is_whole(first) && is_whole(second)) return compare_answers(x, y, state.question);
  // A letter cannot be held against a sub-question's answer.
  if (is_whole(first) != is_whole(second) && !state.question.options.empty()) {
    return Agreement::Unknown;
  }
  if (has_output(first, y) || has_output(second, x)) return Agreement::Same;
  const auto verdict = compare_answers(x, y, {});
  // Two single words that the rules cannot match, such as anatase and rutile, deserve a third.
  const bool are_words = !x.contains(' ') && !y.contains(' ');
  return verdict == Agreement::Unknown && are_words ? Agreement::Different : verdict;
}

// Whether the step's finding is the submitted answer, or one of the options that it picks.
bool gives_the_answer(const State& state, const Step& step) {
  const auto& [answer, found] = std::tie(state.submission()->answer, step.finding.answer);
  const auto& options = state.question.options;
  const auto is = [&](const std::string& text, const Question& question) {
    return compare_answers(found, text, question) == Agreement::Same || has_output(step, text);
  };
  if (is_whole(step) || options.empty()) return is(answer, state.question);
  return extract_answer(found, state.question) == answer ||
         std::ranges::any_of(answer, [&](char letter) { return is(options.at(letter - 'A'), {}); });
}

// The step at the start of a chain of checks.
int matter_of(const State& state, int number) {
  while (state.step(number).call && state.step(number).delegation()->checks) {
    number = state.step(number).delegation()->checks;
  }
  return number;
}

bool asked_alike(const State& state, int a, int b) {
  const Step& first = state.step(matter_of(state, a));
  const Step& second = state.step(matter_of(state, b));
  if (!first.call || !second.call) return &first == &second;
  if (is_whole(first) || is_whole(second)) return is_whole(first) == is_whole(second);
  return first.delegation()->instruction == second.delegation()->instruction;
}

// Matching yes, no or 2 to two different sub-questions is chance; a matching measurement is not.
bool is_telling(std::string_view answer) {
  return std::ranges::count_if(answer, [](char c) { return c >= '0' && c <= '9'; }) >= 2;
}

std::vector<int> other_opinions(const State& state, int number) {
  auto others = usable_steps(state);
  std::erase_if(others, [&](int other) {
    // One tool's output often repeats in the next, which checks nothing.
    if (other == number || (state.step(number).result && state.step(other).result)) return true;
    if (asked_alike(state, number, other)) return false;
    return !is_telling(state.step(other).finding.answer) ||
           agreement(state, number, other) != Agreement::Same;
  });
  return others;
}

}  // namespace

std::vector<int> usable_steps(const State& state) {
  std::vector<int> numbers;
  for (int number = 1; number <= state.size(); ++number) {
    if (state.step(number).usable()) numbers.push_back(number);
  }
  return numbers;
}

std::optional<Conflict> open_conflict(const State& state) {
  const auto usable = usable_steps(state);
  for (const int number : usable) {
    // Only what was asked twice can be in conflict, and comparing answers takes time.
    const auto is_rival = [&](int other) {
      return other != number && asked_alike(state, number, other);
    };
    if (std::ranges::none_of(usable, is_rival)) continue;
    const auto others = other_opinions(state, number);
    if (others.size() == 1 && other_opinions(state, others.front()).size() == 1 &&
        agreement(state, number, others.front()) == Agreement::Different) {
      return Conflict{number, others.front()};
    }
  }
  return std::nullopt;
}

CrossCheck cross_check(const State& state) {
  // From the least support to the most. The best that any cited step has is reported.
  enum Level { None, SameModel, Contradicted, Uncompared, Beside, Confirmed } best = None;
  constexpr std::array phrases{"",
                               "come from one model",
                               "differ",
                               "are worded too differently to tell whether they agree",
                               "agree, but on something other than the answer as it is worded",
                               "agree"};
  CrossCheck result{.summary = "no second opinion"};
  for (const int cited : state.submission()->evidence) {
    const Step& step = state.step(cited);
    for (const int other : other_opinions(state, cited)) {
      const auto verdict = agreement(state, cited, other);
      const bool fits = gives_the_answer(state, step) || gives_the_answer(state, state.step(other));
      const Level level = verdict == Agreement::Different               ? Contradicted
                          : step.source() == state.step(other).source() ? SameModel
                          : verdict == Agreement::Unknown               ? Uncompared
                          : fits                                        ? Confirmed
                                                                        : Beside;
      if (level <= best) continue;
      best = level;
      result = {level == Confirmed, fmt::format("steps {} and {} {}", std::min(cited, other),
                                                std::max(cited, other), phrases.at(level))};
    }
  }
  return result;
}

}  // namespace orrery
