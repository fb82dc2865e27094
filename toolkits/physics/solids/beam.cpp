#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

enum class SupportKind { Pin, Roller, Fixed, Hinge };
constexpr auto names(SupportKind) { return std::array{"pin", "roller", "fixed", "hinge"}; }

struct Support {
  SupportKind kind{};
  In<"m"> at;
};
struct PointLoad {
  In<"m"> at;
  std::optional<In<"N">> downward_force;
  std::optional<In<"N*m">> anticlockwise_couple;
};
struct SpreadLoad {
  In<"m"> from, to;
  In<"N/m"> downward_intensity;
  std::optional<In<"N/m">> intensity_at_end;
};

// The derivatives of EI times the deflection.
enum Order { Deflection, Slope, Moment, Shear, Intensity, Gradient };

// Macaulay's term: at `at`, the derivative of this order jumps by `size`.
struct Jump {
  double at;
  int order;
  double size = 1;

  double derivative(int wanted, double x) const {
    if (x < at || wanted > order) return 0;
    double value = size;
    for (int power = 1; power <= order - wanted; ++power) value *= (x - at) / power;
    return value;
  }
};
using Jumps = std::vector<Jump>;

double derivative(const Jumps& jumps, int order, double x) {
  double sum = 0;
  for (const auto& jump : jumps) sum += jump.derivative(order, x);
  return sum;
}

// Where a derivative is largest in size, and its value there.
std::pair<double, double> extreme(const Jumps& jumps, int order, double length) {
  std::vector<double> ends{length};
  for (const auto& jump : jumps) ends.push_back(jump.at);
  std::ranges::sort(ends);
  std::pair best{0.0, 0.0};
  for (std::size_t end = 1; end < ends.size(); ++end) {
    if (ends[end] == ends[end - 1]) continue;
    Jumps piece;
    for (int each = order; each <= Gradient; ++each)
      piece.push_back({ends[end - 1], each, derivative(jumps, each, ends[end - 1])});
    // Each derivative is monotonic between the roots of the next.
    std::vector<double> places{ends[end - 1], ends[end]};
    for (int higher = Intensity; higher > order; --higher) {
      const auto function = [&](double x) { return derivative(piece, higher, x); };
      for (auto index = places.size(); --index > 0;) {
        if (!(function(places[index - 1]) * function(places[index]) < 0)) continue;
        if (const auto root = root_between(function, places[index - 1], places[index]))
          places.push_back(*root);
      }
      std::ranges::sort(places);
    }
    for (const double x : places) {
      const double value = derivative(piece, order, x);
      if (std::abs(value) > std::abs(best.second) * (1 + 1e-12)) best = {x, value};
    }
  }
  return best;
}

// Adds the jumps that hold the beam, and gives each support's force and couple.
std::pair<Vector, Vector> support(Jumps& jumps, const std::vector<Support>& supports,
                                  double length) {
  Jumps unknowns{{0, Deflection}, {0, Slope}}, zeros{{length, Shear}, {length, Moment}};
  for (const auto& [kind, at] : supports) {
    const int order = kind == SupportKind::Hinge ? Slope : Shear;
    unknowns.push_back({at, order});
    zeros.push_back({at, Shear - order});
    if (kind != SupportKind::Fixed) continue;
    unknowns.push_back({at, Moment});
    zeros.push_back({at, Slope});
  }
  const auto size = std::ssize(unknowns);
  Matrix left(size, size), right(size, 1);
  for (int row = 0; row < size; ++row) {
    for (int column = 0; column < size; ++column)
      left(row, column) = unknowns[column].derivative(zeros[row].order, zeros[row].at);
    right(row) = -derivative(jumps, zeros[row].order, zeros[row].at);
  }
  const auto sizes = solve_linear(left, right);
  require(sizes.has_value(), "the beam is a mechanism, or two supports coincide");
  for (int index = 0; index < size; ++index)
    jumps.push_back({unknowns[index].at, unknowns[index].order, (*sizes)(index)});
  Vector forces = Vector::Zero(std::ssize(supports)), couples = forces;
  for (int index = 0, unknown = 2; const auto& [kind, at] : supports) {
    if (kind != SupportKind::Hinge) forces[index] = (*sizes)(unknown);
    if (kind == SupportKind::Fixed) couples[index] = -(*sizes)(++unknown);
    ++index;
    ++unknown;
  }
  return {forces, couples};
}

using Profile = std::optional<std::vector<double>>;

std::tuple<Vector, Vector, double, double, double, Given, Given, Profile, Profile, Profile, Profile>
solve_beam(double length, const std::vector<Support>& supports,
           const std::vector<PointLoad>& points, const std::vector<SpreadLoad>& spreads,
           Given modulus, Given second_moment, const Profile& positions) {
  require(!modulus == !second_moment, "give both youngs_modulus and second_moment, or neither");
  const auto on_beam = [&](double x) {
    require(x >= 0 && x <= length * (1 + 1e-12), "{} m is off the beam, which runs from 0 to {} m",
            x, length);
    return std::min(x, length);
  };
  Jumps jumps;
  for (const auto& [at, force, couple] : points) {
    require(force || couple, "a point load needs a downward_force or an anticlockwise_couple");
    require(!couple || std::ranges::none_of(supports,
                                            [&](const Support& each) {
                                              return each.kind == SupportKind::Hinge &&
                                                     each.at.value == at.value;
                                            }),
            "a couple at a hinge must act a little to one side of it");
    jumps.insert(jumps.end(), {{on_beam(at), Shear, -value_or(force, 0)},
                               {on_beam(at), Moment, -value_or(couple, 0)}});
  }
  for (const auto& [from, to, first, at_end] : spreads) {
    require(on_beam(from) < on_beam(to), "a distributed load must end after it starts");
    const double last = value_or(at_end, first), gradient = (last - first) / (to - from);
    jumps.insert(jumps.end(), {{from, Intensity, -first},
                               {from, Gradient, -gradient},
                               {on_beam(to), Intensity, last},
                               {on_beam(to), Gradient, gradient}});
  }
  auto placed = supports;
  for (auto& each : placed) each.at.value = on_beam(each.at);
  const auto [forces, couples] = support(jumps, placed, length);
  std::erase_if(jumps, [&](const Jump& jump) { return jump.at == length; });
  const double rigidity = modulus.value_or(1) * 1e9 * second_moment.value_or(1);
  const auto profile = [&](int order) -> Profile {
    if (!positions || (order < Moment && !modulus)) return {};
    auto values = *positions;
    for (double& x : values)
      x = derivative(jumps, order, on_beam(x)) / (order < Moment ? rigidity : 1);
    return values;
  };
  const auto [moment_at, moment] = extreme(jumps, Moment, length);
  const auto [deflection_at, deflection] = extreme(jumps, Deflection, length);
  return {forces,
          couples,
          moment,
          moment_at,
          extreme(jumps, Shear, length).second,
          only_if(!!modulus, deflection / rigidity),
          only_if(!!modulus, deflection_at),
          profile(Shear),
          profile(Moment),
          profile(Slope),
          profile(Deflection)};
}

const Declare beam_tool(
    solve_beam,
    {.name = "solve_beam",
     .discipline = "physics",
     .description =
         "Reactions, shear force, bending moment and deflection of a uniform Euler-Bernoulli beam: "
         "simply supported, cantilever, continuous or hinged, with up to 20 supports. Reactions "
         "and deflections are positive upwards, couples anticlockwise, moments when sagging; peaks "
         "are the values of greatest size.",
     .inputs = {{"length", "member_length", "m"},
                {"supports", "beam_supports", "",
                 "at is from the left end. A hinge is internal, and holds nothing.",
                 R"({"maxItems": 20})"},
                {"point_loads", "beam_point_loads", "", "", R"({"default": [], "maxItems": 500})"},
                {"distributed_loads", "beam_distributed_loads", "",
                 "Uniform, or linear up to intensity_at_end.",
                 R"({"default": [], "maxItems": 200})"},
                {"youngs_modulus", "youngs_modulus", "GPa"},
                {"second_moment", "second_moment_of_area", "m^4"},
                {"positions", "displacement[]", "m", "Where to report; just right of any jump.",
                 R"({"maxItems": 10000})"}},
     .outputs = {{"reactions", "force[]", "N"},
                 {"reaction_couples", "torque[]", "N*m"},
                 {"peak_moment", "bending_moment", "N*m"},
                 {"peak_moment_at", "displacement", "m"},
                 {"peak_shear", "shear_force", "N"},
                 {"peak_deflection", "deflection", "m"},
                 {"peak_deflection_at", "displacement", "m"},
                 {"shear_forces", "shear_force[]", "N"},
                 {"bending_moments", "bending_moment[]", "N*m"},
                 {"slopes", "angle[]", "rad"},
                 {"deflections", "deflection[]", "m"}},
     .example =
         R"({"length": 6, "supports": [{"kind": "fixed", "at": 0}, {"kind": "roller", "at": 6}],
    "point_loads": [{"at": 2, "downward_force": 5000}],
    "distributed_loads": [{"from": 0, "to": 6, "downward_intensity": 2000}],
    "youngs_modulus": 200, "second_moment": 8e-5, "positions": [3]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
