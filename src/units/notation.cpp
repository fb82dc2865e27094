#include "units/notation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_map>
#include <vector>

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

using namespace scan;

constexpr int max_depth = 40;

// The plain form or the rule for a spelling, or nothing.
std::string_view form_of(std::string_view spelling) {
  static const auto forms = [] {
    std::unordered_map<std::string_view, std::string_view> table;
    for (const auto line : split(embedded_files().at("data/notation.txt"), '\n')) {
      if (line.starts_with('#')) continue;
      const auto words = split(line, ' ');
      for (std::size_t i = 1; i < words.size(); ++i) table[words[i]] = words[0];
    }
    return table;
  }();
  const auto found = forms.find(spelling);
  return found == forms.end() ? "" : found->second;
}

// Full-width forms, U+FF01 to U+FF5E, stand for ASCII in the same order.
char from_full_width(std::string_view character) {
  if (character.size() != 3 || character[0] != '\xEF') return '\0';
  const int offset = (character[1] & 0x3F) * 64 + (character[2] & 0x3F) - 0xF00;
  return offset >= 1 && offset <= 0x5E ? static_cast<char>(' ' + offset) : '\0';
}

std::string as_matrix(std::string_view body) {
  std::vector<std::string> rows;
  for (const auto row : split(body, '\n')) {
    if (!trim(row).empty()) rows.push_back(replace_all(trim(row), "&", ","));
  }
  if (rows.size() > 1 && body.contains('&')) return fmt::format("[[{}]]", fmt::join(rows, "], ["));
  return fmt::format("[{}]", fmt::join(rows, ", "));
}

class Rewriter {
 public:
  explicit Rewriter(std::string_view text) : rest_(text) {}

  // Up to `closer`, which is taken too, or to the end.
  std::string until(std::string_view closer) {
    std::string out;
    while (!rest_.empty() && (closer.empty() || !take(rest_, closer))) step(out);
    return out;
  }

 private:
  void step(std::string& out) {
    const char c = rest_.front();
    if (is_alphanumeric(c) || depth_ >= max_depth) {
      out += take_bytes(rest_, 1);
      return;
    }
    ++depth_;
    if (c == ' ' || c == '\t' || c == '\r') {
      rest_.remove_prefix(1);
      blank(out);
    } else if (take(rest_, "{")) {
      group(out);
    } else if (take(rest_, "**")) {
      double_star(out);
    } else if (take(rest_, "+/-")) {
      out += "±";
    } else if (c == '^' || c == '_') {
      script(out);
    } else {
      spelled(out);
    }
    --depth_;
  }

  static void blank(std::string& out) {
    if (!out.ends_with(' ')) out += ' ';
  }

  std::string argument() {
    take_blanks(rest_);
    if (take(rest_, "{")) return until("}");
    std::string out;
    if (!rest_.empty()) step(out);
    return out;
  }

  // Braces only group, unless they hold a list.
  void group(std::string& out) {
    const auto body = until("}");
    if (const auto over = body.find("\\over "); over != std::string::npos) {
      out += fmt::format("(({})/({}))", body.substr(0, over), body.substr(over + 6));
    } else {
      out += body.size() > 1 && body.contains(',') ? "{" + body + "}" : body;
    }
  }

  // A power between two operands, and otherwise Markdown's bold.
  void double_star(std::string& out) {
    const char before = peek(out, out.size() - 1);
    const char after = peek(rest_);
    const bool tight = (is_alphanumeric(before) || before == ')' || !is_ascii(before)) &&
                       (is_alphanumeric(after) || after == '(' || after == '-');
    if (!bold_ && (tight || (before == ' ' && after == ' '))) {
      out += '^';
    } else {
      bold_ = !bold_ && is_ascii(after) && after > ' ';
    }
  }

  void script(std::string& out) {
    const auto sign = take_bytes(rest_, 1);
    const bool braced = peek(rest_) == '{';
    const auto body = braced || peek(rest_) == '\\' ? argument() : "";
    if (trim(body) == "°" || trim(body) == "'") {
      out += trim(body);
    } else {
      out.append(sign).append(braced ? fmt::format("({})", trim(body)) : body);
    }
  }

  // A command, or one character.
  std::string_view take_spelling() {
    const auto start = rest_;
    const bool word = take(rest_, "\\") && !take_while(rest_, is_letter).empty();
    if (!word) take_character(rest_);
    return start.substr(0, start.size() - rest_.size());
  }

  void spelled(std::string& out) {
    const auto spelling = take_spelling();
    auto form = form_of(spelling);
    // as in 3$10^8$
    const bool parts_numbers =
        spelling == "$" && is_digit(peek(out, out.size() - 1)) && is_digit(peek(rest_));
    if (spelling == "\\\\") {
      out += '\n';
    } else if (spelling == "~" && is_digit(peek(rest_)) && (out.empty() || out.ends_with(' '))) {
      out += "≈";
    } else if (spelling == "\\ " || form == "<blank>" || parts_numbers) {
      blank(out);
    } else if (spelling == "\u0304" && is_digit(peek(out, out.size() - 1))) {
      out.insert(out.size() - 1, "-");
    } else if (const char ascii = from_full_width(spelling)) {
      out += ascii;
    } else if (form.size() > 1 && form.starts_with('<')) {
      const auto rule = take_bytes(form, form.find('>') + 1);
      apply(rule, form, spelling, out);
    } else {
      out += form.empty() ? spelling : form;
      // The blank in `\omega t` only ends the command.
      if (spelling.starts_with('\\') && starts_with_greek(form)) take_blanks(rest_);
    }
  }

  void apply(std::string_view rule, std::string_view mark, std::string_view spelling,
             std::string& out) {
    if (rule == "<font>") {
      out += argument();
      const bool has_unit = (spelling == "\\SI" || spelling == "\\qty") && peek(rest_) == '{';
      if (has_unit || rest_.starts_with(spelling)) blank(out);
    } else if (rule == "<hidden>" || rule == "<end>") {
      argument();
    } else if (rule == "<function>") {
      out += spelling.substr(1);
      if (peek(rest_) == '\\') blank(out);
    } else if (rule == "<fraction>" || rule == "<binomial>") {
      const auto top = argument();
      const auto bottom = argument();
      out += rule == "<fraction>" ? fmt::format("(({})/({}))", trim(top), trim(bottom))
                                  : fmt::format("binomial({}, {})", top, bottom);
    } else if (rule == "<root>") {
      const auto degree = take(rest_, "[") ? until("]") : "";
      out += degree.empty() ? fmt::format("sqrt({})", argument())
                            : fmt::format("(({})^(1/({})))", argument(), degree);
    } else if (rule == "<begin>") {
      environment(out);
    } else if (rule == "<accent>") {
      accent(mark, out);
    } else if (rule == "<raised>" || rule == "<lowered>") {
      out.append(rule == "<raised>" ? "^(" : "_(").append(mark);
      for (auto ahead = rest_;; rest_ = ahead) {
        auto form = form_of(take_character(ahead));
        if (!take(form, rule)) break;
        out += form;
      }
      out += ')';
    }
  }

  void accent(std::string_view mark, std::string& out) {
    const auto body = argument();
    if (mark == "\u0304" && body.size() == 1 && is_digit(body[0])) {
      // A digit that recurs, or crystallography's negative index.
      out += out.ends_with('.') ? std::string(16, body[0]) : "-" + body;
    } else if (mark == "\u030A" && body == "A") {
      out += "Å";
    } else {
      out.append(trim(body)).append(mark);
    }
  }

  void environment(std::string& out) {
    const auto name = argument();
    if (name == "array") argument();
    const auto body = until("\\end");
    argument();
    const bool matrix = name.ends_with("matrix") || name == "array";
    out += matrix ? as_matrix(body) : replace_all(body, "&", "");
  }

  std::string_view rest_;
  int depth_ = 0;
  bool bold_ = false;
};

}  // namespace

std::string plain_notation(std::string_view text) {
  return std::string(trim(Rewriter(text).until("")));
}

bool is_latex_command(std::string_view name) { return !form_of(fmt::format("\\{}", name)).empty(); }

std::string_view letter_named(std::string_view name) {
  const auto form = form_of(fmt::format("\\{}", name));
  return starts_with_greek(form) || form == "ħ" ? form : "";
}

}  // namespace orrery
