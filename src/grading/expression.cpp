#include "grading/expression.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <utility>

#include "units/notation.hpp"
#include "units/number.hpp"
#include "units/scan.hpp"

namespace orrery::grading {
namespace {

using namespace scan;
using Value = std::optional<Estimate>;

constexpr int max_expression_depth = 48;
constexpr int max_steps = 4000;

// Probes take turns: values near 1, whole numbers, small values and large ones.
double value_of_symbol(std::string_view name, const Probe& probe) {
  std::uint64_t bits = (probe.number + 1) * 0x9E3779B97F4A7C15U;
  for (const char c : name) {
    for (int round = 0; round < 2; ++round) {
      bits = (bits ^ (bits >> 29) ^ static_cast<unsigned char>(c)) * 0xBF58476D1CE4E5B9U;
    }
  }
  const double uniform = static_cast<double>(bits >> 11) * 0x1p-53;
  const double sign = (probe.negatives || name == "±") && (bits & 1024U) != 0 ? -1 : 1;
  if (name == "±") return sign;
  if (probe.number % 4 == 1) return sign * std::floor(2 + 10 * uniform);
  constexpr std::array scales{1.0, 1.0, 0.01, 1.0, 1.0, 1.0, 0.2, 8.0};
  return sign * std::exp(3 * uniform - 1.5) * scales[probe.number % scales.size()];
}

// Recursive descent that computes as it reads. Each rule takes as much as it can.
class Parser {
 public:
  // Without a probe, symbols end the expression.
  Parser(std::string_view text, const Probe* probe) : rest_(text), probe_(probe) {}

  std::string_view rest() const { return rest_; }
  bool gave_up() const { return steps_ > max_steps; }

  Value sum() {
    auto total = product();
    while (total) {
      const auto before = rest_;
      take_blanks(rest_);
      const bool uncertainty = !probe_ && take(rest_, "±");
      take_blanks(rest_);
      const bool signed_term = peek(rest_) == '+' || peek(rest_) == '-' || rest_.starts_with("±") ||
                               rest_.starts_with("∓");
      const bool plain_number = is_digit(peek(rest_));
      const auto term = signed_term || (uncertainty && plain_number) ? product() : Value();
      // "3 ± 2 sqrt(2)" is two values.
      if (uncertainty && before.substr(0, before.size() - rest_.size()).contains("sqrt"))
        return back_to(before, total);
      if (!term) return back_to(before, total);
      if (!uncertainty) total = combine(*total, *term, std::plus());
    }
    return total;
  }

 private:
  Value back_to(std::string_view position, Value value) {
    rest_ = position;
    return value;
  }

  Value product() {
    const bool starts_with_number = is_digit(peek(rest_, rest_.find_first_not_of(" +-")));
    auto total = signed_power();
    for (bool first = true; total; first = false) {
      const auto before = rest_;
      take_blanks(rest_);
      const bool divides = take(rest_, "/");
      const bool multiplies = !divides && (take(rest_, "*") || take_letter_x());
      Value next;
      if (divides) {
        next = denominator(first && starts_with_number);
      } else {
        next = multiplies ? signed_power() : juxtaposed(before.starts_with(' '));
      }
      if (!next) return back_to(before, total);
      total = divides ? combine(*total, *next, std::divides())
                      : combine(*total, *next, std::multiplies());
    }
    return total;
  }

  bool take_letter_x() { return !probe_ && take(rest_, "x "); }

  // "h/2π" is h/(2π), but "1/2mv^2" and "1/2 m" are halves.
  Value denominator(bool under_number) {
    take_blanks(rest_);
    const bool coefficient = under_number && is_digit(peek(rest_));
    if (peek(rest_) == '(') return power();
    auto total = signed_power();
    if (coefficient && !rest_.starts_with("π") && !rest_.starts_with("sqrt")) return total;
    return with_factors(total, false);
  }

  // Further factors up to an operator or a function, and unless `spaced`, up to a blank.
  Value with_factors(Value total, bool spaced) {
    while (total) {
      const auto before = rest_;
      const bool blank = take_blanks(rest_);
      const bool ends = spaced ? function_at(rest_) || peek(rest_) == '(' : blank;
      const auto next = ends ? Value() : juxtaposed(blank);
      if (!next) return back_to(before, total);
      total = combine(*total, *next, std::multiplies());
    }
    return total;
  }

  Value juxtaposed(bool after_blank) {
    if (peek(rest_) == '|' && open_bars_ > 0) return {};
    if (probe_) return power();
    // In "5 (3 s.f.)", "2 3" and "-5 e", what follows the first number is no factor.
    const bool bracket = after_blank && peek(rest_) == '(' && peek(rest_, 1) != '(';
    const bool digit = is_digit(peek(rest_)) && !rest_.starts_with("10^");
    const bool charge = peek(rest_) == 'e' && peek(rest_, 1) != '^' && !rest_.starts_with("exp");
    return bracket || digit || charge || peek(rest_) == '[' ? Value() : power();
  }

  Value signed_power() {
    double sign = 1;
    for (take_blanks(rest_);; take_blanks(rest_)) {
      if (take(rest_, "-")) {
        sign = -sign;
      } else if (probe_ && take(rest_, "±")) {
        sign *= value_of_symbol("±", *probe_);
      } else if (probe_ && take(rest_, "∓")) {
        sign *= -value_of_symbol("±", *probe_);
      } else if (!take(rest_, "+")) {
        break;
      }
    }
    auto value = power();
    if (value) value->value = {value->value.real() * sign, value->value.imag() * sign + 0.0};
    return value;
  }

  Value power() {
    const auto position = rest_.size();
    if (depth_ >= max_expression_depth) steps_ = max_steps;
    if (++steps_ > max_steps || position == dead_end_) return {};
    ++depth_;
    auto value = atom();
    while (value && probe_ && take(rest_, "!")) value = applied(factorial, *value);
    if (value && (probe_ || in_function_) && take(rest_, "°")) {
      value = combine(*value, {std::numbers::pi / 180}, std::multiplies());
    }
    if (!probe_) skip_error_bars();
    if (const auto exponent = value ? take_exponent() : Value()) value = raised(*value, *exponent);
    --depth_;
    if (!value) dead_end_ = position;
    return value;
  }

  // "^(+0.2)_(-0.1)", in either order
  void skip_error_bars() {
    auto ahead = rest_;
    for (int bar = 0; bar < 2; ++bar) {
      if (!take(ahead, "^(+") && !take(ahead, "_(-")) return;
      if (!take_number(ahead) || !take(ahead, ")")) return;
    }
    rest_ = ahead;
  }

  Value take_exponent() {
    const auto before = rest_;
    take_blanks(rest_);
    const auto exponent = take(rest_, "^") ? signed_power() : Value();
    return exponent ? exponent : back_to(before, {});
  }

  Value atom() {
    if (const auto number = take_number(rest_)) {
      const double limit = probe_ ? probe_->max_rounding * number->value : 0;
      return Estimate{number->value, std::min(number->rounding, limit)};
    }
    if (take(rest_, "(")) return closed_by(")");
    if (take(rest_, "[")) return closed_by("]");
    if (take(rest_, "{")) return closed_by("}");
    if (take(rest_, "binomial(")) return binomial();
    if (probe_ && take(rest_, "|")) {
      ++open_bars_;
      const auto inner = closed_by("|");
      --open_bars_;
      return inner ? applied(function_at("abs(")->of, *inner) : inner;
    }
    const auto* function = function_at(rest_);
    // After a number, "sec" and "picometres" are units.
    if (!probe_ &&
        (rest_.starts_with("sec") || (rest_.starts_with("pi") && is_letter(peek(rest_, 2)))))
      return {};
    if (function) return call(function);
    return symbol();
  }

  Value closed_by(std::string_view closer) {
    const auto inner = sum();
    take_blanks(rest_);
    return take(rest_, closer) ? inner : Value();
  }

  Value binomial() {
    const auto n = closed_by(",");
    const auto k = n ? closed_by(")") : n;
    if (!k) return {};
    return combine(*n, *k, [](Complex top, Complex bottom) {
      return factorial(top) / (factorial(bottom) * factorial(top - bottom));
    });
  }

  Value call(const Function* function) {
    rest_.remove_prefix(function->name.size());
    Value base;
    if (function->name == "log" && take(rest_, "_")) {
      base = function_at(rest_) ? Value() : atom();
      if (!base) return {};
    }
    auto exponent = take_exponent();
    if (exponent && exponent->value == -1.0 && !function->inverse.empty()) {
      function = function_at(std::string(function->inverse) + "(");
      exponent.reset();
    }
    take_blanks(rest_);
    const bool outer = std::exchange(in_function_, function->name != "sqrt");
    Value value;
    if (peek(rest_) == '(' || peek(rest_) == '[' || function->name == "sqrt") {
      value = atom();
    } else {
      value = with_factors(signed_power(), true);
    }
    in_function_ = outer;
    if (!value) return {};
    value = applied(function->of, *value);
    if (base) value = combine(*value, applied(function->of, *base), std::divides());
    return exponent ? raised(*value, *exponent) : value;
  }

  // A letter, or a Greek letter's name such as "omega".
  std::string_view take_letter() {
    auto ahead = rest_;
    const auto word = take_while(ahead, is_letter);
    for (auto size = std::min<std::size_t>(word.size(), 10); size >= 2; --size) {
      // "mu" in a longer word is more likely m times u.
      const auto letter = size > 2 || size == word.size() || word.starts_with("pi")
                              ? letter_named(word.substr(0, size))
                              : "";
      if (letter.empty()) continue;
      rest_.remove_prefix(size);
      return letter;
    }
    if (take(rest_, "infinity")) return "∞";
    for (const std::string_view sign : {"ħ", "∞", "∂", "∇"}) {
      if (take(rest_, sign)) return sign;
    }
    return !word.empty() || starts_with_greek(rest_) ? take_character(rest_) : "";
  }

  // "v_0", "v_(0)" and "v0" are one symbol; "k_BT" is k_B times T, and "v_max" is one symbol.
  std::string_view take_subscript() {
    if (!take(rest_, "_") || is_digit(peek(rest_))) return take_while(rest_, is_digit);
    if (take(rest_, "(")) {
      const auto subscript = take_bytes(rest_, rest_.find(')'));
      take(rest_, ")");
      return subscript;
    }
    auto ahead = rest_;
    return take_while(ahead, is_lower).size() >= 3 ? take_while(rest_, is_lower)
                                                   : take_character(rest_);
  }

  Value symbol() {
    std::string name(take_letter());
    if (name.empty()) return {};
    if (name == "π") return Estimate{std::numbers::pi};
    if (name == "Δ" || name == "∂" || name == "∇") {
      take_blanks(rest_);
      name += take_letter();
    }
    while (starts_with_accent(rest_)) name += take_character(rest_);
    auto primes = take_any(rest_, "'").size();
    if (const auto subscript = take_subscript(); !subscript.empty()) (name += '_') += subscript;
    primes += take_any(rest_, "'").size();
    name.append(primes, '\'');
    if (name == "e" && (probe_ || !is_letter(peek(rest_)))) return Estimate{std::numbers::e};
    if (!probe_) return {};
    if (probe_->symbols && name != "i") probe_->symbols->insert(name);
    return Estimate{name == "i" ? Complex(0, 1) : value_of_symbol(name, *probe_)};
  }

  std::string_view rest_;
  const Probe* probe_;
  int depth_ = 0;
  int steps_ = 0;
  std::size_t dead_end_ = 0;  // where a factor last failed; each enclosing rule would try it again
  int open_bars_ = 0;
  bool in_function_ = false;
};

}  // namespace

std::optional<Estimate> evaluate(std::string_view plain, const Probe& probe) {
  if (plain.size() > max_formula_bytes) return {};
  Parser parser(plain, &probe);
  const auto value = parser.sum();
  return parser.rest().find_first_not_of(' ') == std::string_view::npos ? value : Value();
}

bool starts_with_range(std::string_view plain) {
  const auto low = take_number(plain);
  take_blanks(plain);
  if (!low || !take(plain, "-")) return false;
  take_blanks(plain);
  const auto high = take_number(plain);
  if (is_letter(peek(plain)) || starts_with_greek(plain)) return false;
  take_blanks(plain);
  return high && high->value > low->value && !std::string_view("*/+-^=(").contains(peek(plain)) &&
         !plain.starts_with("π") && !plain.starts_with("sqrt");
}

std::optional<double> take_value(std::string_view& plain) {
  if (starts_with_range(plain)) return take_number(plain)->value;
  const auto text = plain.substr(0, max_formula_bytes);
  Parser parser(text, nullptr);
  const auto estimate = parser.sum();
  if (!estimate || parser.gave_up() || std::abs(estimate->value.imag()) > estimate->error)
    return {};
  plain.remove_prefix(text.size() - parser.rest().size());
  // What is left of an exact zero, as in sin π.
  return std::abs(estimate->value) <= estimate->error ? 0 : estimate->value.real();
}

}  // namespace orrery::grading
