#include "policies/router_evidence.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "base/embedded.hpp"
#include "base/setting.hpp"
#include "base/text.hpp"
#include "grading/answer.hpp"

namespace orrery::routing {
namespace {

constexpr std::size_t read_bytes = 20'000;  // of a reply's end
constexpr std::size_t option_bytes = 200;
constexpr std::string_view digits = "0123456789";

struct Doubts {
  std::vector<std::string> misfits, slips, hedges;
};

const Doubts& doubts() {
  static const Doubts lists = [] {
    const Setting file = parse_toml(embedded_files().at("data/doubts.toml"), "data/doubts.toml");
    return Doubts{file.find("misfits")->texts(), file.find("slips")->texts(),
                  file.find("hedges")->texts()};
  }();
  return lists;
}

double count_phrases(std::string_view text, const std::vector<std::string>& phrases) {
  return double(
      std::ranges::count_if(phrases, [&](auto& phrase) { return text.contains(phrase); }));
}

// Those above zero, without signs or exponents.
std::vector<double> numbers_in(std::string_view written) {
  const std::string text = replace_all(written, ",", "");
  std::vector<double> numbers;
  for (auto at = text.find_first_of(digits); at != std::string::npos;) {
    double number = 0;
    const auto read = std::from_chars(text.data() + at, text.data() + text.size(), number,
                                      std::chars_format::fixed);
    if (number > 0) numbers.push_back(number);
    at = text.find_first_of(digits, read.ptr - text.data());
  }
  return numbers;
}

// For each option, the share of its numbers that the working has, within 1%.
std::vector<double> options_reached(std::string_view text, const Question& question) {
  for (const auto& phrase : doubts().misfits) text = text.substr(0, text.find(phrase));
  const auto worked = numbers_in(text);
  const auto is_reached = [&](double number) {
    return std::ranges::any_of(worked,
                               [&](double own) { return std::abs(own / number - 1) < 0.01; });
  };
  std::vector<double> shares;
  for (const std::string_view option : question.options) {
    const auto numbers = numbers_in(option.substr(0, option_bytes));
    shares.push_back(double(std::ranges::count_if(numbers, is_reached)) /
                     std::max(1.0, double(numbers.size())));
  }
  return shares;
}

// From the last "confidence: 0.9", "confidence 90%" or "confidence is low".
std::optional<double> stated_confidence(std::string_view text) {
  constexpr std::string_view word = "confidence";
  const auto at = text.rfind(word);
  if (at == std::string_view::npos) return std::nullopt;
  const auto after = text.substr(at + word.size(), 16);
  if (after.contains("interval")) return std::nullopt;
  if (after.contains("low")) return 0.4;
  if (after.contains("high")) return 0.9;
  if (!after.contains('0') && numbers_in(after).empty()) return std::nullopt;
  const auto numbers = numbers_in(after);
  const double number = numbers.empty() ? 0 : numbers.front();
  return std::min(
      1.0, number > 1 ? number / (after.contains("/10") && number <= 10 ? 10 : 100) : number);
}

Cues read_cues(const Step& step, const Question& question) {
  const Reply& reply = *step.call->reply;
  const std::string_view whole = reply.text;
  const auto text = lower(whole.substr(whole.size() - std::min(whole.size(), read_bytes)));
  // The count of tokens includes thinking that the text leaves out.
  const double tokens = reply.usage ? double(reply.usage->output) : double(whole.size()) / 4;
  const bool is_troubled =
      count_phrases(text, doubts().misfits) + count_phrases(text, doubts().slips) > 0;
  Cues cues{1.5 * std::log(std::max(tokens, 0.0) + 10), is_troubled ? 3.0 : 0.0,
            2.5 * std::log1p(count_phrases(text, doubts().hedges))};
  cues[5] = 5 * stated_confidence(text).value_or(0.75);
  const std::size_t chosen = step.finding.answer.front() - 'A';
  if (question.multiple || chosen >= question.options.size()) return cues;
  const auto reached = options_reached(text, question);
  const auto options = double(reached.size());
  cues[3] = 3 * (reached[chosen] - std::reduce(reached.begin(), reached.end()) / options);
  cues[4] = 4 * (std::ranges::max(reached) - reached[chosen]);
  cues[6] = 3 * double(chosen) / options;
  cues[7] = chosen == 0 ? 2 : 0;
  return cues;
}

Traits read_traits(const Question& question) {
  constexpr double open_answers = 20;  // as if it had this many options
  const auto has_number = [](const std::string& option) {
    return option.find_first_of(digits) != std::string::npos;
  };
  const auto options = double(question.options.size());
  return {1.2 * std::log(double(question.text.size()) + 1),
          2 * double(std::ranges::count_if(question.options, has_number)) / std::max(options, 1.0),
          2 * std::log(options == 0 || question.multiple ? open_answers : options)};
}

}  // namespace

std::vector<std::size_t> members(ExpertSet set) {
  std::vector<std::size_t> experts;
  experts.reserve(std::popcount(set));
  for (; set != 0; set &= set - 1) experts.push_back(std::countr_zero(set));
  return experts;
}

Evidence read_evidence(const State& state, std::span<const std::string> pool, double tolerance) {
  Evidence evidence{.discipline = lower(trim(state.question.discipline)),
                    .traits = read_traits(state.question),
                    .opinions = std::vector<Opinion>(pool.size())};
  for (int number = 1; number <= state.size(); ++number) {
    const Step& step = state.step(number);
    if (!step.call || step.delegation()->view != View::WholeQuestion) continue;
    const std::size_t expert = std::ranges::find(pool, step.call->model) - pool.begin();
    if (expert == pool.size() || holds(evidence.asked, expert)) continue;
    const ExpertSet self = only_expert(expert);
    Opinion& opinion = evidence.opinions[expert];
    opinion.step = number;
    evidence.asked |= self;
    if (!step.call->reply) evidence.failed |= self;
    if (!step.usable()) continue;
    opinion.cues = read_cues(step, state.question);
    opinion.same = self;
    for (const auto earlier : members(evidence.answered)) {
      Opinion& other = evidence.opinions[earlier];
      const auto agreement = compare_answers(
          step.finding.answer, state.step(other.step).finding.answer, state.question, tolerance);
      if (agreement == Agreement::Unknown) continue;
      const auto relation = agreement == Agreement::Same ? &Opinion::same : &Opinion::different;
      opinion.*relation |= only_expert(earlier);
      other.*relation |= self;
    }
    evidence.answered |= self;
  }
  return evidence;
}

}  // namespace orrery::routing
