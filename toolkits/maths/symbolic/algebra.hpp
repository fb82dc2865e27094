#pragma once

#include <symengine/expression.h>

#include <complex>
#include <optional>
#include <string>
#include <vector>

#include "toolkits/maths/formulas.hpp"

// Exact formulas on SymEngine. Each step that could blow one up checks its size first.
namespace orrery::toolkits {

using Exact = SymEngine::Expression;

// A decimal is the fraction that it spells, and an equation is left minus right.
using Substitutions = std::map<std::string, std::string>;
Exact exact(const std::string& text, const Substitutions& substitutions = {});
Exact variable_named(const std::string& name);
// In the grammar that exact() reads.
std::string text_of(const Exact& formula);

std::vector<Exact> parts_of(const Exact& formula);
template <class Class>
bool is(const Exact& formula) {
  return SymEngine::is_a<Class>(*formula.get_basic());
}
// Base and exponent, which is 1 for anything but a power.
std::pair<Exact, Exact> as_power(const Exact& formula);
Exact applied(const std::string& function, const Exact& argument);
Exact raised(const Exact& base, const Exact& exponent);

bool depends_on(const Exact& formula, const Exact& variable);
Exact replaced(const Exact& formula, const Exact& part, const Exact& by);
Exact derivative_of(const Exact& formula, const Exact& variable);
Exact expanded(const Exact& formula);
std::pair<Exact, Exact> as_fraction(const Exact& formula);
// The shortest of a few equal forms.
Exact simplified(const Exact& formula);
// By rising power, if it is a polynomial of degree at most 30.
std::optional<std::vector<Exact>> coefficients_of(const Exact& formula, const Exact& variable);

// Its value where each name has a positive value that `probe` picks, or NaN.
std::complex<double> value_at(const Exact& formula, int probe);
// Only if it has no names, and is real.
Given real_value(const Exact& formula);
// A few probes on each branch that it takes for names from 1e-65 to 1e65, as far as a search finds.
std::vector<int> telling_probes(const Exact& formula);
// Judged to 60 digits at those probes, so it knows identities such as sin² + cos² = 1.
bool vanishes(const Exact& formula);
bool vanishes_at(const Exact& formula, int probe);
// 1 or -1 if its form shows that for all positive names, and otherwise 0.
int sign_of(const Exact& formula);

// From one side: `side` is 1 for above. Names count as positive. The result may be infinite.
Exact limit_of(const Exact& formula, const Exact& variable, const Exact& point, int side);

}  // namespace orrery::toolkits
