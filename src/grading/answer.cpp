#include "grading/answer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace orrery {
namespace {

std::string_view marked_part(std::string_view reply) {
  if (const auto box = reply.rfind("\\boxed{"); box != std::string_view::npos) {
    return reply.substr(box + 7, reply.rfind('}') - box - 7);
  }
  for (const std::string_view cue : {"answer is", "answer:"}) {
    const auto at = lower(reply).rfind(cue);
    if (at != std::string::npos) return split(trim(reply.substr(at + cue.size())), '\n').front();
  }
  return reply;
}

}  // namespace

std::optional<std::string> extract_answer(std::string_view reply, const Question& question) {
  std::string answer(trim(marked_part(reply)));
  if (!question.options.empty()) {
    std::erase_if(answer, [](char c) { return std::string_view("()*., ").contains(c); });
    const auto is_option = [&](char c) {
      return c >= 'A' && c < option_letter(question.options.size());
    };
    if (!std::ranges::all_of(answer, is_option)) return std::nullopt;
    if (answer.size() > 1 && !question.multiple) return std::nullopt;
    std::ranges::sort(answer);
  }
  if (answer.empty()) return std::nullopt;
  return answer;
}

Agreement compare_answers(std::string_view a, std::string_view b, const Question& question,
                          double tolerance) {
  if (a == b) return Agreement::Same;
  if (!question.options.empty()) return Agreement::Different;
  double x = 0;
  double y = 0;
  const auto first = std::from_chars(a.begin(), a.end(), x);
  const auto second = std::from_chars(b.begin(), b.end(), y);
  if (first.ec != std::errc{} || second.ec != std::errc{} ||
      std::string_view(first.ptr, a.end()) != std::string_view(second.ptr, b.end())) {
    return Agreement::Unknown;
  }
  const bool close = std::abs(x - y) <= tolerance * std::max(std::abs(x), std::abs(y));
  return close ? Agreement::Same : Agreement::Different;
}

}  // namespace orrery
