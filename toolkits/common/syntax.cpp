#include "toolkits/common/syntax.hpp"

#include <charconv>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

using namespace scan;
using Kind = Syntax::Kind;

constexpr int max_depth = 200;
constexpr std::size_t max_bytes = 8000;

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Syntax whole() {
    const auto start = rest_;
    Syntax found = comparison();
    if (take_any_of({"="})) found = call("=", start, std::move(found), comparison());
    if (!trim(rest_).empty()) throw expected("an operator, such as * for a product,");
    return found;
  }

 private:
  bool take_any_of(std::initializer_list<std::string_view> spellings) {
    take_any(rest_, " \t\r\n");
    return std::ranges::any_of(spellings, [&](auto spelling) { return take(rest_, spelling); });
  }

  Error expected(std::string_view what) const {
    if (rest_.empty()) return bad_input("expected {} at the end", what);
    return bad_input("expected {} at \"{}\"", what, clip(rest_, 30));
  }

  std::string since(std::string_view start) const {
    return std::string(clip(trim(start.substr(0, start.size() - rest_.size())), 80));
  }

  Syntax call(std::string_view name, std::string_view start, auto... parts) const {
    Syntax made{.kind = Kind::Call, .name = std::string(name), .text = since(start)};
    (made.parts.push_back(std::move(parts)), ...);
    return made;
  }

  // a < x < b is (a < x) * (x < b).
  Syntax comparison() {
    const auto start = rest_;
    const auto relation = [&]() -> std::string_view {
      for (const auto* sign : {"<=", ">=", "==", "!=", "<", ">"}) {
        if (take_any_of({sign})) return sign;
      }
      return take_any_of({"≤"}) ? "<=" : take_any_of({"≥"}) ? ">=" : "";
    };
    Syntax left = sum();
    const auto first = relation();
    if (first.empty()) return left;
    Syntax found = call(first, start, std::move(left), sum());
    const auto second = relation();
    if (second.empty()) return found;
    require(++chains_ <= 8, "it has too many chains of comparisons");
    Syntax next = call(second, start, found.parts[1], sum());
    return call("*", start, std::move(found), std::move(next));
  }

  Syntax sum() {
    const auto start = rest_;
    for (Syntax total = product();;) {
      const bool adds = take_any_of({"+"});
      if (!adds && !take_any_of({"-", "−"})) return total;
      total = call(adds ? "+" : "-", start, std::move(total), product());
    }
  }

  Syntax product() {
    const auto start = rest_;
    for (Syntax total = signed_power();;) {
      const bool multiplies = take_any_of({"*", "×", "·"});
      if (!multiplies && !take_any_of({"/", "÷"})) return total;
      total = call(multiplies ? "*" : "/", start, std::move(total), signed_power());
    }
  }

  Syntax signed_power() {
    require(++depth_ <= max_depth, "it is nested over {} deep", max_depth);
    const auto start = rest_;
    Syntax found;
    if (take_any_of({"-", "−"})) {
      found = call("negative", start, signed_power());
    } else if (take_any_of({"+"})) {
      found = signed_power();
    } else {
      found = suffixed(atom(), start);
      if (take_any_of({"**", "^"})) found = call("^", start, std::move(found), signed_power());
    }
    --depth_;
    return found;
  }

  Syntax suffixed(Syntax found, std::string_view start) {
    if (take_any_of({"°"})) return call("radians", start, std::move(found));
    if (!rest_.starts_with("!=") && take(rest_, "!")) {
      return call("factorial", start, std::move(found));
    }
    if (!take(rest_, "[")) return found;
    Syntax unit{Kind::Unit, std::string(take_bytes(rest_, rest_.find(']')))};
    if (!take(rest_, "]")) throw expected("\"]\"");
    unit.parts.push_back(std::move(found));
    unit.text = since(start);
    return unit;
  }

  Syntax closed(Syntax found) {
    if (!take_any_of({")"})) throw expected("\")\"");
    return found;
  }

  Syntax atom() {
    if (take_any_of({"("})) return closed(comparison());
    const auto start = rest_;
    if (is_digit(peek(rest_)) || peek(rest_) == '.') {
      double number = 0;
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
      if (error != std::errc()) throw expected("a number between 1e-308 and 1e308");
      rest_.remove_prefix(end - rest_.begin());
      return {.number = number, .text = since(start)};
    }
    if (take(rest_, "∞")) return {.kind = Kind::Name, .name = "inf", .text = "∞"};
    std::string name;
    while (is_alphanumeric(peek(rest_)) || peek(rest_) == '_' || starts_with_greek(rest_)) {
      name += take_character(rest_);
    }
    if (name.empty()) throw expected("a number, a name or \"(\"");
    name += take_any(rest_, "'");
    if (!take_any_of({"("})) return {.kind = Kind::Name, .name = name, .text = since(start)};
    Syntax found{Kind::Call, name.starts_with("arc") ? "a" + name.substr(3) : name};
    do found.parts.push_back(comparison());
    while (take_any_of({","}));
    found = closed(std::move(found));
    found.text = since(start);
    require(!found.binds() || (found.parts.size() == 4 && found.parts[1].kind == Kind::Name),
            "write {0} as {0}(formula, variable, from, to)", name);
    return found;
  }

  std::string_view rest_;
  int depth_ = 0;
  int chains_ = 0;
};

}  // namespace

bool Syntax::binds() const { return is_call("sum") || is_call("product") || is_call("integral"); }

std::set<std::string> Syntax::free_names() const {
  if (kind == Kind::Name) return {name};
  std::set<std::string> names;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (index == 1 && binds()) {
      names.erase(parts[1].name);
    } else {
      names.merge(parts[index].free_names());
    }
  }
  return names;
}

Syntax parse_syntax(std::string_view text) {
  require(text.size() <= max_bytes, "a formula is at most {} bytes long", max_bytes);
  return Parser(text).whole();
}

}  // namespace orrery::toolkits
