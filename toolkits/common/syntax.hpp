#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

// The one grammar of formulas: Python's precedence, with ^ or ** for a power, n!, 30°, 2.5[eV],
// names such as y'', comparisons and one =. Nothing is guessed: "1/2 m" and "2x" are errors.
namespace orrery::toolkits {

struct Syntax {
  enum class Kind { Number, Name, Unit, Call };

  Kind kind = Kind::Number;
  // Of a variable, a unit or a function. An operator is a function named as it is written: "^".
  std::string name;
  double number = 0;
  std::vector<Syntax> parts;
  std::string text;  // how it begins, for messages

  // Whether it is as sum(term, n, first, last), whose second part names a variable of the first.
  bool binds() const;
  bool is_call(std::string_view function) const { return kind == Kind::Call && name == function; }
  std::set<std::string> free_names() const;
};

// Throws bad_input(), naming the place.
Syntax parse_syntax(std::string_view text);

}  // namespace orrery::toolkits
