#include "toolkits/common/expression.hpp"

#include <cmath>
#include <numbers>

#include "base/text.hpp"
#include "toolkits/common/functions.hpp"
#include "toolkits/common/narrow_features.hpp"

namespace orrery::toolkits {
inline namespace expression_tree {

constexpr std::size_t max_work = 400'000'000;  // operations; a function counts as several

enum class Operation {
  Number,
  Variable,
  Add,
  Subtract,
  Multiply,
  Divide,
  Square,
  Call,
  If,
  Sum,
  Product,
  Integral,
  NestedIntegral,
};

struct Node {
  Operation operation = Operation::Number;
  double number = 0;
  std::size_t slot = 0;
  const Function* function = nullptr;
  std::vector<Node> parts;
  std::vector<const Node*> hinges;  // of an integral, among its parts
  std::size_t cost = 1;
  std::string text;
};

std::optional<double> built_in(std::string_view name) {
  if (name == "pi" || name == "π") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "inf" || name == "infinity" || name == "oo") return HUGE_VAL;
  return std::nullopt;
}

Operation operation_of(const Syntax& call) {
  using enum Operation;
  static constexpr auto special =
      std::to_array<std::pair<std::string_view, Operation>>({{"+", Add},
                                                             {"-", Subtract},
                                                             {"=", Subtract},
                                                             {"*", Multiply},
                                                             {"/", Divide},
                                                             {"if", If},
                                                             {"sum", Sum},
                                                             {"product", Product},
                                                             {"integral", Integral}});
  if (call.name == "^" && call.parts[1].number == 2) return Square;
  for (const auto& [name, operation] : special) {
    if (name == call.name) return operation;
  }
  return Call;
}

// True if there was an integral.
bool nest_integrals(Node& node) {
  bool found = node.operation == Operation::Integral || node.operation == Operation::NestedIntegral;
  if (found) node.operation = Operation::NestedIntegral;
  for (auto& part : node.parts) found |= nest_integrals(part);
  return found;
}

// The last slot that it reads, among those from `first` on. Inner variables have later slots.
std::optional<std::size_t> last_slot(const Node& node, std::size_t first) {
  std::optional<std::size_t> last;
  if (node.operation == Operation::Variable && node.slot >= first) last = node.slot;
  for (const auto& part : node.parts) last = std::max(last, last_slot(part, first));
  return last;
}

bool compares(const Node& node) {
  return node.operation == Operation::Call &&
         std::ranges::contains(split("< > <= >= min max", ' '), node.function->name);
}

bool is_sum(const Node& node) {
  return node.operation == Operation::Add || node.operation == Operation::Subtract;
}

// The sums, comparisons and functions of one variable that a function or a division then acts on.
// An integrand can be sharp only where one of them is near zero.
void collect_hinges(const Node& node, std::size_t slot, bool is_acted_on, bool is_term,
                    std::vector<const Node*>& hinges) {
  using enum Operation;
  const bool is_call = node.operation == Call && node.function->name != "negative";
  const auto is = [&](std::string_view names) {
    return is_call && std::ranges::contains(split(names, ' '), node.function->name);
  };
  const bool may_turn = is_sum(node) ? !is_term : is_call && !is("^ exp sqrt abs");
  if ((compares(node) || (is_acted_on && may_turn)) && last_slot(node, slot) == slot) {
    hinges.push_back(&node);
  }
  for (std::size_t index = 0; index < node.parts.size(); ++index) {
    const bool acts =
        is_call || node.operation == Square || (node.operation == Divide && index == 1);
    collect_hinges(node.parts[index], slot, is_acted_on || acts, is_sum(node), hinges);
  }
}

void find_hinges(Node& node) {
  if (node.operation >= Operation::Integral) {
    collect_hinges(node.parts[0], node.slot, false, false, node.hinges);
  }
  for (auto& part : node.parts) find_hinges(part);
}

}  // namespace expression_tree

class Expression::Program {
 public:
  Program(const Syntax& syntax, const std::vector<std::string>& variables,
          const Variables& constants)
      : names_(variables), slots_(variables.size()) {
    root_ = compiled(syntax, constants);
    find_hinges(root_);
  }

  double run(std::span<const double> values) {
    if (values.size() != names_.size()) throw failed("a formula got a wrong count of values");
    std::ranges::copy(values, slots_.begin());
    return charged(root_);
  }

  // Of the last run.
  void require_finite_parts() { require_finite(root_); }

 private:
  Node compiled(const Syntax& syntax, const Variables& constants) {
    Node node{.number = syntax.number, .text = syntax.text};
    if (syntax.kind == Syntax::Kind::Number) return node;
    require(syntax.kind != Syntax::Kind::Unit,
            "{} has a unit, and this tool takes plain numbers; evaluate_formula takes units",
            syntax.text);
    if (syntax.kind == Syntax::Kind::Name) return named(std::move(node), syntax.name, constants);
    node.operation = operation_of(syntax);
    if (node.operation == Operation::Call) {
      node.function = &function_named(syntax.name, syntax.parts.size());
      node.cost = syntax.name == "^" || node.function->of_one ? 4 : 20;
    }
    require(node.operation != Operation::If || syntax.parts.size() == 3,
            "write if as if(condition, then, otherwise)");
    if (syntax.binds()) {
      node.slot = slots_.size();
      slots_.push_back(0);
      bound_.emplace_back(syntax.parts[1].name, node.slot);
      node.parts.push_back(compiled(syntax.parts[0], constants));
      bound_.pop_back();
      if (nest_integrals(node.parts[0])) nest_integrals(node);
    }
    for (const auto& part : std::span(syntax.parts).subspan(syntax.binds() ? 2 : 0)) {
      node.parts.push_back(compiled(part, constants));
      node.cost += node.parts.back().cost;
    }
    return node;
  }

  Node named(Node node, const std::string& name, const Variables& constants) const {
    const auto inner = std::find_if(bound_.rbegin(), bound_.rend(),
                                    [&](const auto& entry) { return entry.first == name; });
    const auto variable = std::ranges::find(names_, name);
    if (inner != bound_.rend() || variable != names_.end()) {
      node.operation = Operation::Variable;
      node.slot = inner != bound_.rend() ? inner->second : variable - names_.begin();
      return node;
    }
    const auto value = constants.contains(name) ? constants.at(name) : built_in(name);
    if (!value) throw bad_input("\"{}\" has no value; give it one", clip(name, 40));
    node.number = *value;
    return node;
  }

  double charged(const Node& node) {
    work_ += node.cost + 2;
    require(work_ < max_work, "it would take too long to compute");
    return value_of(node);
  }

  double value_of(const Node& node) {
    if (node.operation == Operation::Number) return node.number;
    return node.operation == Operation::Variable ? slots_[node.slot] : computed(node);
  }

  double computed(const Node& node) {
    using enum Operation;
    const auto part = [&](int index) { return value_of(node.parts[index]); };
    switch (node.operation) {
      case Add:
        return part(0) + part(1);
      case Subtract:
        return part(0) - part(1);
      case Multiply:
        return part(0) * part(1);
      case Divide:
        return part(0) / part(1);
      case Square:
        return std::pow(part(0), 2);
      case If: {
        const double condition = part(0);
        return std::isnan(condition) ? condition : part(condition != 0 ? 1 : 2);
      }
      case Call:
        if (node.parts.size() == 1) return node.function->of_one(part(0));
        if (node.parts.size() == 2) return node.function->of_two(part(0), part(1));
        return node.function->of_three(part(0), part(1), part(2));
      default:
        return accumulated(node, part(1), part(2));
    }
  }

  [[gnu::noinline]] double accumulated(const Node& node, double from, double to) {
    const RealFunction body = [&](double value) {
      slots_[node.slot] = value;
      return charged(node.parts[0]);
    };
    if (node.operation == Operation::Sum) return series_sum(body, from, to);
    if (node.operation != Operation::Product) return integrated(node, body, from, to);
    require(from == std::floor(from) && to == std::floor(to) && to - from < 1e7,
            "a product runs between whole numbers, and has at most ten million factors");
    long double result = 1;
    for (int step = 0; step <= to - from; ++step) result *= body(from + step);
    return static_cast<double>(result);
  }

  double integrated(const Node& node, const RealFunction& body, double from, double to) {
    if (from > to) return -integrated(node, body, to, from);
    std::vector<RealFunction> hinges;
    hinges.reserve(node.hinges.size());
    for (const Node* hinge : node.hinges) {
      hinges.emplace_back([&, hinge, is_comparison = compares(*hinge)](double value) {
        slots_[node.slot] = value;
        return is_comparison ? charged(hinge->parts[0]) - charged(hinge->parts[1])
                             : charged(*hinge);
      });
    }
    const bool nested = node.operation == Operation::NestedIntegral;
    const auto cuts = cuts_at_narrow_features(body, hinges, from, to, nested);
    double sum = 0;
    for (std::size_t end = 1; end < cuts.size(); ++end) {
      sum += (nested ? nested_integral : integral)(body, cuts[end - 1], cuts[end]);
    }
    return sum;
  }

  void require_finite(const Node& node) {
    if (node.operation == Operation::If) {
      require_finite(node.parts[0]);
      require_finite(node.parts[value_of(node.parts[0]) != 0 ? 1 : 2]);
    } else if (node.operation < Operation::If) {
      for (const auto& part : node.parts) require_finite(part);
    }
    const double value = charged(node);
    if (std::isfinite(value)) return;
    std::string place;
    for (std::size_t slot = 0; slot < names_.size(); ++slot) {
      place += fmt::format("{} {} = {:g}", slot == 0 ? " at" : ",", names_[slot], slots_[slot]);
    }
    throw bad_input("{} {}{}", node.text,
                    std::isnan(value) ? "has no real value" : "is infinite or too large", place);
  }

  std::vector<std::string> names_;
  std::vector<std::pair<std::string, std::size_t>> bound_;
  std::vector<double> slots_;
  Node root_;
  std::size_t work_ = 0;
};

Expression::Expression(std::string_view text, const std::vector<std::string>& variables,
                       const Variables& constants)
    : Expression(parse_syntax(text), variables, constants) {}

Expression::Expression(const Syntax& syntax, const std::vector<std::string>& variables,
                       const Variables& constants)
    : program_(std::make_shared<Program>(syntax, variables, constants)) {}

double Expression::operator()(std::span<const double> values) const {
  const double value = program_->run(values);
  if (!std::isfinite(value)) program_->require_finite_parts();
  return value;
}

double Expression::unchecked(std::span<const double> values) const { return program_->run(values); }

double Expression::strictly(std::span<const double> values) const {
  const double value = program_->run(values);
  program_->require_finite_parts();
  return value;
}

}  // namespace orrery::toolkits
