#include <charconv>

#include "base/text.hpp"
#include "toolkits/physics/quantum/vocabulary.hpp"

namespace orrery::toolkits::quantum {
namespace {

// From the loosest to the tightest: sums; products, written or implied; signs; ⊗; powers and †.
class Parser {
 public:
  Parser(std::string_view text, const Operands& variables, int spare_levels = 0)
      : rest_(text), variables_(variables), spare_levels_(spare_levels) {}

  // Whether the text multiplied one oscillator's operators, and held no other matrix.
  bool multiplied_one_oscillator() const { return multiplied_ && !other_matrices_; }

  ComplexMatrix all() {
    auto value = sum();
    expect(trim(rest_).empty(), "an operator such as + or *");
    require(largest_entry(value) < HUGE_VAL, "the expression divides by zero or overflows");
    return value;
  }

 private:
  void expect(bool found, std::string_view wanted) const {
    if (!found)
      throw bad_input("expected {} at \"{}\"", wanted, rest_.empty() ? "the end" : clip(rest_, 30));
  }

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  // Counts multiplications, so that no text takes more than a few seconds.
  void spend(Eigen::Index work) {
    work_ += work;
    require(work_ < 1'000'000'000,
            "the expression is too much work: split it, or use fewer levels");
  }

  ComplexMatrix other(ComplexMatrix value) {
    other_matrices_ |= value.size() > 1;
    return value;
  }

  ComplexMatrix times(const ComplexMatrix& left, const ComplexMatrix& right) {
    if (left.size() == 1) return right * left(0, 0);
    if (right.size() == 1) return left * right(0, 0);
    if (left.cols() == 1 && right.cols() == 1) return kron(left, right);
    spend(left.size() * right.cols());
    multiplied_ = true;
    return product(left, right);
  }

  ComplexMatrix sum() {
    ComplexMatrix left = term();
    for (bool plus = false; (plus = take("+")) || take("-");) {
      ComplexMatrix right = times(term(), scalar(plus ? 1 : -1));
      if (left.size() == 1) left.swap(right);
      if (right.size() == 1 && left.rows() == left.cols())
        right = times(identity(left.rows()), right);
      require(left.rows() == right.rows() && left.cols() == right.cols(),
              "a {} by {} term cannot be added to a {} by {} one", right.rows(), right.cols(),
              left.rows(), left.cols());
      left += right;
    }
    return left;
  }

  ComplexMatrix term() {
    ComplexMatrix left = factor();
    while (true) {
      if (take("*")) {
        left = times(left, factor());
      } else if (take("/")) {
        const auto divisor = factor();
        require(divisor.size() == 1, "only a number can divide");
        left = times(left, scalar(1.0 / divisor(0, 0)));
      } else if (!rest_.empty() &&
                 (is_letter(rest_[0]) || std::string_view("(|<").contains(rest_[0]))) {
        const auto right = factor();
        require(std::min({left.rows(), left.cols(), right.rows(), right.cols()}) == 1,
                "put * (a product) or ⊗ (a tensor product) between two operators");
        left = times(left, right);
      } else {
        return left;
      }
    }
  }

  ComplexMatrix factor() {
    const bool negative = take("-");
    if (!negative) take("+");
    ComplexMatrix value = power();
    while (take("⊗")) value = other(kron(value, power()));
    return negative ? times(value, scalar(-1)) : value;
  }

  ComplexMatrix power() {
    require(++depth_ < 100, "the expression is nested too deeply");
    ComplexMatrix base = primary();
    spend(20 * base.size());
    if (take("†")) base = call_function("dag", {base});
    if (take("^") || take("**")) {
      const double sign = take("-") ? -1 : 1;
      const auto exponent = power();
      require(exponent.size() == 1, "an exponent must be a number: write exp(...) for an operator");
      base = raised(base, sign * exponent(0, 0));
    }
    --depth_;
    return base;
  }

  ComplexMatrix raised(const ComplexMatrix& base, Complex exponent) {
    const bool repeats =
        exponent == std::round(exponent.real()) && exponent.real() >= 0 && exponent.real() <= 64;
    if (!repeats && base.size() == 1) return scalar(std::pow(base(0, 0) + Complex(), exponent));
    require(repeats && base.rows() == base.cols(),
            "an operator's power must be a whole number from 0 to 64");
    ComplexMatrix result = identity(base.rows());
    for (int count = 0; count < exponent.real(); ++count) result = times(result, base);
    return result;
  }

  ComplexMatrix ket_until(std::string_view closer) {
    const auto end = rest_.find(closer);
    expect(end != std::string_view::npos, fmt::format("a closing {}", closer));
    const auto label = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return other(labelled_ket(replace_all(label, " ", "")));
  }

  ComplexMatrix primary() {
    if (take("(")) {
      auto value = sum();
      expect(take(")"), ")");
      return value;
    }
    if (take("[")) return other(list());
    if (take("|")) {
      auto ket = ket_until(">");
      return take("<") ? kron(ket, ket_until("|").adjoint()) : ket;
    }
    if (take("<")) {
      ComplexMatrix bra = ket_until("|").adjoint();
      const bool bracket = rest_.find('>') < rest_.find('|');
      return bracket ? product(bra, ket_until(">")) : bra;
    }
    if (!rest_.empty() && is_letter(rest_[0])) return word();
    double number = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), number);
    expect(error == std::errc(), "a number, a name or a ket");
    rest_.remove_prefix(end - rest_.data());
    return scalar(number);
  }

  std::vector<ComplexMatrix> items_until(std::string_view closer) {
    std::vector<ComplexMatrix> items{sum()};
    while (take(",")) items.push_back(sum());
    expect(take(closer), closer);
    return items;
  }

  // A list of numbers is a ket, and a list of such lists holds a matrix's rows.
  ComplexMatrix list() {
    const auto items = items_until("]");
    require(items.size() <= max_matrix_side, "a list has over {} items", max_matrix_side);
    ComplexMatrix rows(items.size(), items[0].rows());
    for (Eigen::Index row = 0; row < rows.rows(); ++row) {
      require(items[row].cols() == 1 && items[row].rows() == rows.cols(),
              "a list must hold numbers, or rows of one length");
      rows.row(row) = items[row].transpose();
    }
    return rows;
  }

  ComplexMatrix word() {
    const auto end =
        std::ranges::find_if(rest_, [](char c) { return !is_letter(c) && (c < '0' || c > '9'); });
    const std::string name(rest_.begin(), end);
    rest_.remove_prefix(name.size());
    if (const auto found = variables_.find(name); found != variables_.end())
      return other(found->second.matrix);
    if (!is_function(name)) return other(named_constant(name));
    expect(take("("), fmt::format("( after {}", name));
    auto arguments = items_until(")");
    if (std::ranges::contains(split("a adag n x p eye", ' '), name)) {
      arguments[0].array() += spare_levels_;
      return call_function(name, arguments);
    }
    if (name == "dag") return call_function(name, arguments);
    other_matrices_ |= arguments[0].size() > 1;
    if (name == "exp") spend(30 * arguments[0].size() * arguments[0].rows());
    return other(call_function(name, arguments));
  }

  static bool is_letter(char c) {
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  }

  std::string_view rest_;
  const Operands& variables_;
  int spare_levels_;
  bool multiplied_ = false, other_matrices_ = false;
  int depth_ = 0;
  Eigen::Index work_ = 0;
};

}  // namespace

ComplexMatrix evaluate_notation(std::string_view text, const Operands& variables) {
  std::string plain(text);
  for (const auto& [from, to] :
       {std::pair{"⟩", ">"}, {"⟨", "<"}, {"−", "-"}, {"π", " pi "}, {"·", "*"}})
    plain = replace_all(plain, from, to);
  Parser parser(plain, variables);
  ComplexMatrix value = parser.all();
  if (!parser.multiplied_one_oscillator()) return value;
  // A product such as a a† passes through levels above the last that is kept.
  const auto levels = value.rows();
  const int spare = std::min(32, static_cast<int>(max_matrix_side - levels));
  return Parser(plain, variables, spare).all().topLeftCorner(levels, levels);
}

}  // namespace orrery::toolkits::quantum
