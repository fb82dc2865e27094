#include "models/providers/thinking.hpp"

#include "base/text.hpp"
#include "models/providers/dialect.hpp"

namespace orrery {
namespace {

constexpr std::string_view opening = "<think>";
constexpr std::string_view closing = "</think>";
constexpr auto npos = std::string_view::npos;

void add_thought(std::string_view thought, Reply& reply) {
  add_paragraph(trim(thought), reply.reasoning);
}

// Takes the span that the text begins with, whether or not it has an opening tag.
std::string_view take_leading_span(std::string_view text, Reply& reply) {
  const auto start = text.starts_with(opening) ? opening.size() : 0;
  const auto end = text.find(closing);
  if (end == npos || (start == 0 && text.find(opening) < end)) return text;
  add_thought(text.substr(start, end - start), reply);
  return text.substr(end + closing.size());
}

std::string without_spans(std::string_view text, Reply& reply) {
  std::string kept;
  for (auto start = text.find(opening); start != npos; start = text.find(opening)) {
    const auto end = text.find(closing, start);
    if (end == npos) break;
    kept += text.substr(0, start);
    add_thought(text.substr(start + opening.size(), end - start - opening.size()), reply);
    text.remove_prefix(end + closing.size());
  }
  // An opening tag in the middle of a line, with no end, is a mention of the tag.
  for (auto start = text.find(opening); start != npos; start = text.find(opening, start + 1)) {
    const auto before = text.substr(0, start);
    const auto last = before.find_last_not_of(' ');
    if (last != npos && before[last] != '\n') continue;
    add_thought(text.substr(start + opening.size()), reply);
    return kept.append(before);
  }
  return kept.append(text);
}

}  // namespace

void separate_thinking(Reply& reply) {
  if (!reply.text.contains("think>") || parse_json(reply.text)) return;
  const auto rest = take_leading_span(trim(reply.text), reply);
  reply.text = std::string(trim(parse_json(rest) ? std::string(rest) : without_spans(rest, reply)));
}

}  // namespace orrery
