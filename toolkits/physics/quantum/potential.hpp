#pragma once

#include "toolkits/common/expression.hpp"
#include "toolkits/common/numerics.hpp"
#include "toolkits/physics/quantum/scales.hpp"

// Potentials along a line, in eV and nm.
namespace orrery::toolkits::quantum {

using Numbers = std::vector<double>;

inline constexpr int base_cells = 1000;

// A user's formula of x, or of r, in nanometres.
inline RealFunction formula_of(const std::string& text, Variables variables) {
  variables.emplace("ke2", constants::hartree_ev * constants::bohr_nm);
  return [formula = Expression(text, {"x", "r"}, variables)](double x) {
    const double value = formula(std::array{x, x});
    require(std::abs(value) < 1e80, "a formula reaches {:.3g} at {:.4g} nm", value, x);
    return value;
  };
}

// Cells with the potential at the middle of each. Its jumps lie on nodes, so that errors go as the
// square of the cells' width and can be extrapolated away.
class Mesher {
 public:
  struct Mesh {
    Numbers nodes, widths, potentials;
  };

  // Graded cells crowd towards `lower`, where a Coulomb potential needs them.
  Mesher(RealFunction potential, double lower, double upper, bool graded)
      : potential_(std::move(potential)), lower_(lower), span_(upper - lower), graded_(graded) {
    marks_.push_back(0);
    for (int node = 1; node < base_cells; ++node) marks_.push_back(jump_near(node));
    marks_.push_back(base_cells);
  }

  Mesh mesh(int parts) const {
    Mesh mesh{{lower_}};
    for (int cell = 0; cell < base_cells; ++cell) {
      for (int part = 1; part <= parts; ++part) {
        const double start = mesh.nodes.back();
        const double end = position(std::lerp(marks_[cell], marks_[cell + 1], 1.0 * part / parts));
        mesh.nodes.push_back(end);
        mesh.widths.push_back(end - start);
        mesh.potentials.push_back(potential_((start + end) / 2));
      }
    }
    return mesh;
  }

 private:
  double position(double mark) const {
    const double share = mark / base_cells;
    return lower_ + span_ * (graded_ ? share * share : share);
  }

  // Follows the larger change, which dwindles unless there is a jump.
  double jump_near(int node) const {
    double left = node - 0.499, right = node + 0.501;
    double at_left = potential_(position(left)), at_right = potential_(position(right));
    const double least = 0.05 * std::abs(at_right - at_left) + 1e-12 * std::abs(at_left);
    while (right - left > 1e-10) {
      if (std::abs(at_right - at_left) <= least) return node;
      const double middle = (left + right) / 2, value = potential_(position(middle));
      const bool first_half = std::abs(value - at_left) > std::abs(at_right - value);
      (first_half ? right : left) = middle;
      (first_half ? at_right : at_left) = value;
    }
    return left;
  }

  RealFunction potential_;
  double lower_, span_;
  bool graded_;
  Numbers marks_;
};

inline constexpr Input mass_input{"mass", "particle_mass", "m_e", "The reduced or effective mass.",
                                  R"({"default": 1})"};
inline constexpr Input variables_input{
    "variables", "variables", "", "The formulas' other names, in eV and nm.", R"({"default": {}})"};

}  // namespace orrery::toolkits::quantum
