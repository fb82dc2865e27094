#pragma once

#include "toolkits/common/constants.hpp"
#include "toolkits/common/eigen_wire.hpp"

namespace orrery::toolkits {

inline constexpr double radians_per_degree = constants::pi / 180;

using Miller = std::array<int, 3>;

// Edges that are left out equal a, and angles are right ones.
struct Cell {
  Positive<"Å"> a;
  std::optional<Positive<"Å">> b, c;
  std::optional<Positive<"deg">> alpha, beta, gamma;
};

inline constexpr std::string_view cell_help =
    "b and c default to a, and the angles to 90; a hexagonal cell needs gamma = 120.";
// Cu Kα1 (Hölzer et al., Phys. Rev. A 56, 4554).
inline constexpr std::string_view copper_wavelength = R"({"default": 1.540593})";
inline constexpr std::string_view wavelength_help = "Cu Kα1 unless given.";

// A cell in space, in ångströms: a lies along x, and b in the xy plane.
struct Lattice {
  explicit Lattice(const Cell& cell);

  std::array<double, 6> parameters;  // a, b, c, alpha, beta, gamma
  Eigen::Matrix3d edges;             // as columns
  Eigen::Matrix3d reciprocal;        // as columns, without 2π
  double volume;
};

Cell cell_of(const Eigen::Matrix3d& edges);

// In degrees.
double angle_between(const Vector3& one, const Vector3& other);

// 1/d² for a peak at `two_theta` degrees, and the reverse.
double inverse_square_spacing(double two_theta, double wavelength);
double two_theta_of(double spacing, double wavelength);

}  // namespace orrery::toolkits
