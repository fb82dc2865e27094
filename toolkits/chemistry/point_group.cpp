#include <Eigen/Geometry>

#include "toolkits/chemistry/geometry.hpp"
#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {
namespace {

using Rotation = Eigen::Matrix3d;

constexpr int max_symmetric_atoms = 300;

// What a symmetry operation does to the atoms.
struct Operation {
  std::vector<int> images;
  bool improper = false;

  auto operator<=>(const Operation&) const = default;

  Operation then(const Operation& next) const {
    Operation both{images, improper != next.improper};
    for (int& image : both.images) image = next.images[image];
    return both;
  }

  int order() const {
    int order = 1;
    for (auto power = *this; power.improper || !std::ranges::is_sorted(power.images); ++order) {
      power = power.then(*this);
    }
    return order;
  }
};

class SymmetrySearch {
 public:
  SymmetrySearch(const Geometry& geometry, double tolerance)
      : points_(positions_of(geometry, max_symmetric_atoms)),
        masses_(masses_of(geometry)),
        tolerance_(tolerance) {
    points_.colwise() -= Vector3(points_.rowwise().mean());
    points_.colwise().norm().maxCoeff(&far_);
    points_.colwise().cross(point(far_)).colwise().norm().maxCoeff(&aside_);
  }

  bool is_linear() const {
    return point(far_).normalized().cross(point(aside_)).norm() < tolerance_;
  }
  bool has_centre() const { return images_under(-Rotation::Identity(), tolerance_).has_value(); }

  // An operation is fixed by where it takes two atoms, and by its handedness. Gives each one's
  // trace.
  std::map<Operation, double> operations() const {
    std::map<Operation, double> found;
    const double apart = (point(far_) - point(aside_)).norm();
    for (const auto first : atoms_like(far_)) {
      for (const auto second : atoms_like(aside_)) {
        if (first == second ||
            std::abs((point(first) - point(second)).norm() - apart) > 2 * tolerance_)
          continue;
        for (const double hand : {1, -1}) {
          const Rotation guess = frame(first, second, hand) * frame(far_, aside_, 1).transpose();
          auto images = images_under(guess, 4 * tolerance_ + 0.1);
          if (!images) continue;
          const Rotation best = fitted(*images, hand);
          if (images_under(best, tolerance_) == images) found[{*images, hand < 0}] = best.trace();
        }
      }
    }
    return found;
  }

 private:
  Vector3 point(Eigen::Index atom) const { return points_.col(atom); }

  std::vector<Eigen::Index> atoms_like(Eigen::Index model) const {
    std::vector<Eigen::Index> atoms;
    for (Eigen::Index atom = 0; atom < masses_.size(); ++atom) {
      if (masses_[atom] == masses_[model] &&
          std::abs(point(atom).norm() - point(model).norm()) <= tolerance_) {
        atoms.push_back(atom);
      }
    }
    return atoms;
  }

  Rotation frame(Eigen::Index first, Eigen::Index second, double hand) const {
    const Vector3 along = point(first).normalized();
    const Vector3 normal = along.cross(point(second)).normalized();
    return (Rotation() << along, normal.cross(along), hand * normal).finished();
  }

  std::optional<std::vector<int>> images_under(const Rotation& rotation, double reach) const {
    std::vector<int> images;
    std::vector<bool> taken(masses_.size());
    for (Eigen::Index atom = 0; atom < masses_.size(); ++atom) {
      int image = 0;
      const Vector3 moved = rotation * point(atom);
      const double miss = (points_.colwise() - moved).colwise().squaredNorm().minCoeff(&image);
      if (miss > reach * reach || masses_[image] != masses_[atom] || taken[image])
        return std::nullopt;
      taken[image] = true;
      images.push_back(image);
    }
    return images;
  }

  // Kabsch's least-squares rotation, or rotoreflection.
  Rotation fitted(const std::vector<int>& images, double hand) const {
    Rotation covariance = Rotation::Zero();
    for (Eigen::Index atom = 0; atom < masses_.size(); ++atom) {
      covariance += point(images[atom]) * point(atom).transpose();
    }
    const auto system = singular_system(covariance);
    Rotation left = system.left;
    const Rotation right = system.right;
    if (left.determinant() * right.determinant() * hand < 0) left.col(2) *= -1;
    return left * right.transpose();
  }

  Points points_;
  Vector masses_;
  double tolerance_;
  Eigen::Index far_ = 0;
  Eigen::Index aside_ = 0;
};

std::string schoenflies(int rotations, int axis, int mirrors, bool chiral) {
  if (rotations > 2 * axis) {
    const std::string family = axis == 3 ? "T" : axis == 4 ? "O" : "I";
    return family + (chiral ? "" : mirrors == 6 ? "d" : "h");
  }
  if (rotations == 2 * axis)
    return fmt::format("D{}{}", axis, chiral ? "" : mirrors > axis ? "h" : "d");
  if (chiral) return fmt::format("C{}", axis);
  if (axis == 1) return mirrors == 1 ? "Cs" : "Ci";
  if (mirrors == 0) return fmt::format("S{}", 2 * axis);
  return fmt::format("C{}{}", axis, mirrors == 1 ? "h" : "v");
}

std::tuple<std::string, int, bool, bool> point_group(const Geometry& geometry, double tolerance) {
  const SymmetrySearch search(geometry, tolerance);
  if (geometry.symbols.size() == 1) return {"Kh", 1, false, false};
  if (search.is_linear()) {
    if (search.has_centre()) return {"D∞h", 2, false, false};
    return {"C∞v", 1, false, true};
  }
  const auto operations = search.operations();
  int rotations = 0, axis = 1, mirrors = 0;
  double traces = 0;  // the group's order times the number of directions that it leaves alone
  for (const auto& [operation, trace] : operations) {
    for (const auto& other : operations) {
      require(operations.contains(operation.then(other.first)),
              "the symmetry is borderline at this tolerance; try a larger and a smaller one");
    }
    traces += trace;
    if (operation.improper) {
      mirrors += operation.order() == 2 && trace > 0;
    } else {
      ++rotations;
      axis = std::max(axis, operation.order());
    }
  }
  const bool chiral = rotations == std::ssize(operations);
  return {schoenflies(rotations, axis, mirrors, chiral), rotations, chiral,
          traces > rotations / 2.0};
}

const Declare point_group_tool(
    point_group, {.name = "point_group",
                  .discipline = "chemistry",
                  .stage = Stage::Analysis,
                  .description = "The point group (Schoenflies symbol) of a molecular geometry of "
                                 "up to 300 atoms, its rotational "
                                 "symmetry number, and whether it is chiral and may have a dipole. "
                                 "It is the symmetry of this "
                                 "one conformer, so optimise the geometry first.",
                  .inputs = {{"geometry", "molecular_geometry"},
                             {"tolerance", "atom_position_tolerance", "Å",
                              "How far an atom may be from its image.",
                              R"({"default": 0.1, "minimum": 1e-6, "maximum": 0.3})"}},
                  .outputs = {{"point_group", "molecular_point_group"},
                              {"symmetry_number", "symmetry_number"},
                              {"chiral", "flag"},
                              {"polar", "flag"}},
                  .example = R"({"geometry": "$parse_xyz.geometry"})"});

}  // namespace
}  // namespace orrery::toolkits
