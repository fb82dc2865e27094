#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

// One way in which a member deforms: a weighted sum of displacements, resisted by a spring.
struct Deformation {
  std::vector<std::pair<int, double>> terms;
  double stiffness = 0;
  double unit = 1;     // makes it a length
  double natural = 0;  // what it would be without restraint
};

// Factors K = U' D U in place, within its skyline. Returns the first freedom that has no stiffness.
std::optional<int> factor(Matrix& matrix, double least_pivot) {
  for (int column = 0; column < matrix.cols(); ++column) {
    auto entries = matrix.col(column);
    int top = 0;
    while (top < column && entries[top] == 0) ++top;
    for (int row = top + 1; row < column; ++row)
      entries[row] -= matrix.col(row).segment(top, row - top).dot(entries.segment(top, row - top));
    const double diagonal = entries[column];
    for (int row = top; row < column; ++row) {
      const double multiplier = entries[row] / matrix(row, row);
      entries[column] -= multiplier * entries[row];
      entries[row] = multiplier;
    }
    if (!(entries[column] > least_pivot * diagonal)) return column;
  }
  return {};
}

// A plane vector's components on axes turned anticlockwise. Rounding must not pass for stiffness.
void turn(double* pair, double angle) {
  const auto turned = std::complex(pair[0], pair[1]) * std::polar(1.0, -angle);
  pair[0] = std::abs(turned.real()) > 1e-12 * std::abs(turned) ? turned.real() : 0;
  pair[1] = turned.imag();
}

// The stiffness method, with three freedoms at each node.
struct Structure {
  std::vector<std::string> labels;
  std::vector<bool> fixed;
  std::vector<double> loads;
  std::vector<Deformation> deformations;
  std::vector<std::pair<int, double>> rollers;  // an inclined one's first freedom, and its slope

  // What solve() finds.
  Vector displacements, resistances, reactions;
  int indeterminacy = 0;

  Matrix assemble(bool geometry_only) const {
    Matrix matrix = Matrix::Zero(std::ssize(loads), std::ssize(loads));
    for (const auto& [terms, stiffness, unit, natural] : deformations) {
      for (const auto& [row, a] : terms) {
        for (const auto& [column, b] : terms) {
          if (!fixed[row] && !fixed[column])
            matrix(row, column) += a * b * (geometry_only ? squared(unit) : stiffness);
        }
      }
    }
    for (int freedom = 0; freedom < matrix.rows(); ++freedom) {
      if (fixed[freedom]) matrix(freedom, freedom) = 1;
    }
    return matrix;
  }

  // Lets the members answer a movement, and leaves in `reactions` what the loads do not balance.
  void move_by(const Vector& step) {
    displacements += step;
    for (int index = 0; const auto& deformation : deformations) {
      double change = 0;
      for (const auto& [freedom, share] : deformation.terms) change += share * step[freedom];
      resist(index++, change * deformation.stiffness);
    }
  }

  void resist(int index, double force) {
    resistances[index] += force;
    for (const auto& [freedom, share] : deformations[index].terms)
      reactions[freedom] += share * force;
  }

  // Turns a node's x and y anticlockwise.
  void turn_axes(int first, double angle) {
    turn(&loads[first], angle);
    for (auto& deformation : deformations) {
      std::array<double, 2> shares{};
      const auto moved = std::erase_if(deformation.terms, [&](const auto& term) {
        const bool own = term.first == first || term.first == first + 1;
        if (own) shares[term.first - first] += term.second;
        return own;
      });
      if (moved == 0) continue;
      turn(shares.data(), angle);
      deformation.terms.insert(deformation.terms.end(),
                               {{first, shares[0]}, {first + 1, shares[1]}});
    }
  }

  void solve() {
    for (const auto& [first, slope] : rollers) turn_axes(first, slope);
    // Unequal stiffnesses would hide a mechanism in rounding errors.
    Matrix matrix = assemble(true);
    if (const auto loose = factor(matrix, 1e-10))
      throw bad_input("the structure is a mechanism: nothing holds {}", labels[*loose]);
    matrix = assemble(false);
    require(!factor(matrix, 1e-13), "the members' stiffnesses differ too much");
    const auto size = matrix.rows();
    indeterminacy = static_cast<int>(std::ssize(deformations) - std::ranges::count(fixed, false));
    displacements = Vector::Zero(size);
    resistances = Vector::Zero(std::ssize(deformations));
    reactions = -Vector::Map(loads.data(), size);
    for (int index = 0; const auto& each : deformations)
      resist(index++, -each.stiffness * each.natural);
    // The later rounds remove the imbalance that rounding leaves.
    for (int round = 0; round < 4; ++round) {
      Vector step(size);
      for (int row = 0; row < size; ++row)
        step[row] =
            fixed[row] ? 0 : -reactions[row] - matrix.col(row).head(row).dot(step.head(row));
      step.array() /= matrix.diagonal().array();
      for (auto row = size; row-- > 0;) step.head(row) -= step[row] * matrix.col(row).head(row);
      move_by(step);
    }
    for (int row = 0; row < size; ++row) reactions[row] *= fixed[row];
    for (const auto& [first, slope] : rollers) {
      turn(&reactions[first], -slope);
      turn(&displacements[first], -slope);
    }
  }
};

enum class Axis { X, Y, Z };
constexpr auto names(Axis) { return std::array{"x", "y", "z"}; }
enum class Freedom { X, Y, Rotation };
constexpr auto names(Freedom) { return std::array{"x", "y", "rotation"}; }

template <class Choice>
void add_node(Structure& structure, const std::string& name,
              const std::optional<std::vector<Choice>>& fixed,
              const std::optional<In<"deg">>& roller_slope, const Vector3& load) {
  const auto first = static_cast<int>(structure.loads.size());
  for (int index = 0; index < 3; ++index) {
    const auto freedom = static_cast<Choice>(index);
    structure.labels.push_back(fmt::format("node \"{:.80}\" in {}", name, name_of(freedom)));
    structure.fixed.push_back(fixed && std::ranges::contains(*fixed, freedom));
    structure.loads.push_back(load[index]);
  }
  if (!roller_slope) return;
  require(!structure.fixed[first] && !structure.fixed[first + 1],
          "node \"{:.80}\" has a roller_slope, so it cannot be fixed in x or y too", name);
  structure.labels[first] = fmt::format("node \"{:.80}\" along its slope", name);
  structure.fixed[first + 1] = true;
  structure.rollers.emplace_back(first, roller_slope->value * degree);
}

// How far the node whose freedoms start at `to` moves along `line`, relative to `from`.
auto relative_motion(int from, int to, const Vector3& line) {
  std::vector<std::pair<int, double>> terms;
  for (int axis = 0; axis < 3; ++axis) {
    if (line[axis] != 0)
      terms.insert(terms.end(), {{from + axis, -line[axis]}, {to + axis, line[axis]}});
  }
  return terms;
}

template <class Value>
void add_member(std::map<std::string, Value>& results, const auto& member, Value value) {
  const auto name = member.from + "-" + member.to;
  require(results.emplace(name, value).second, "member {:.80} is listed twice", name);
}

// Whether the members' rigidities are given; if none is, they are all alike.
bool has_rigidities(const auto& members, auto rigidity) {
  const auto given = std::ranges::count_if(
      members, [&](const auto& member) { return (member.*rigidity).has_value(); });
  require(given == 0 || given == std::ssize(members),
          "give the rigidity of every member, or of none");
  return given > 0;
}

using Vectors = std::map<std::string, Vector>;

struct Joint {
  std::string name;
  Components<"m"> at;
  std::optional<std::vector<Axis>> fixed;
  std::optional<Components<"N">> force;
  std::optional<In<"deg">> roller_slope;
};

struct Bar {
  std::string from, to;
  std::optional<Positive<"N">> axial_rigidity;
  std::optional<In<"m">> free_elongation;
};

std::tuple<ByName, Vectors, std::optional<Vectors>, int> solve_truss(
    const std::vector<Joint>& nodes, const std::vector<Bar>& members) {
  const Places places(nodes, "node");
  const bool elastic = has_rigidities(members, &Bar::axial_rigidity);
  const auto dimensions = std::ssize(nodes[0].at);
  require(dimensions <= 3, "a position has at most 3 components");
  Structure truss;
  for (const auto& [name, at, fixed, force, slope] : nodes) {
    require(std::ssize(at) == dimensions && (!force || std::ssize(*force) == dimensions),
            "node \"{:.80}\": every position and force needs {} components, like the first", name,
            dimensions);
    require(!slope || dimensions == 2, "a roller_slope needs a plane truss");
    add_node(truss, name, fixed, slope, in_space(force));
    std::fill(truss.fixed.end() - (3 - dimensions), truss.fixed.end(), true);
  }
  for (const auto& [from, to, rigidity, misfit] : members) {
    require(elastic || !misfit, "a free_elongation needs the members' axial_rigidity");
    const Vector3 span = in_space(nodes[places[to]].at) - in_space(nodes[places[from]].at);
    truss.deformations.push_back(
        {relative_motion(3 * places[from], 3 * places[to], unit_vector(span, "a member")),
         value_or(rigidity, 1) / span.norm(), 1, value_or(misfit, 0)});
  }
  truss.solve();
  ByName forces;
  for (int index = 0; const auto& member : members)
    add_member(forces, member, truss.resistances[index++]);
  Vectors reactions, displacements;
  for (const auto& node : nodes) {
    const int first = 3 * places[node.name];
    if (node.fixed || node.roller_slope)
      reactions[node.name] = truss.reactions.segment(first, dimensions);
    displacements[node.name] = truss.displacements.segment(first, dimensions);
  }
  return {forces, reactions, elastic ? std::optional(displacements) : std::nullopt,
          truss.indeterminacy};
}

const Declare truss_tool(
    solve_truss,
    {.name = "solve_truss",
     .discipline = "physics",
     .description = "Member forces (tension positive), support reactions, displacements and degree "
                    "of static indeterminacy of a pin-jointed plane or space truss, or of bars in "
                    "line, by the linear stiffness method. Up to 400 nodes.",
     .inputs =
         {{"nodes", "truss_nodes", "",
           "fixed lists the supported directions: both for a plane pin, one for a roller. An "
           "inclined roller has instead a roller_slope: its surface's angle, anticlockwise from x.",
           R"({"minItems": 2, "maxItems": 400})"},
          {"members", "truss_members", "",
           "axial_rigidity is EA; left out, all are alike and there are no displacements. "
           "free_elongation is a misfit or α ΔT L.",
           R"({"minItems": 1, "maxItems": 4000})"}},
     .outputs = {{"member_forces", "axial_force[]", "N"},
                 {"reactions", "force_components[]", "N"},
                 {"displacements", "position_components[]", "m"},
                 {"indeterminacy", "count"}},
     .example = R"({"nodes": [{"name": "A", "at": [0, 0], "fixed": ["x", "y"]},
    {"name": "B", "at": [4, 0], "fixed": ["y"]}, {"name": "C", "at": [2, 3], "force": [0, -900]}],
    "members": [{"from": "A", "to": "B"}, {"from": "A", "to": "C"}, {"from": "B", "to": "C"}]})"});

struct FrameNode {
  std::string name;
  std::array<In<"m">, 2> at{};  // GCC 16.2 crashes without the braces
  std::optional<std::vector<Freedom>> fixed;
  std::optional<std::array<In<"N">, 2>> force;
  std::optional<In<"N*m">> couple;
  std::optional<In<"deg">> roller_slope;
};

struct FrameMember {
  std::string from, to;
  std::optional<Positive<"N*m^2">> bending_rigidity;
  std::optional<Positive<"N">> axial_rigidity;
  std::optional<std::array<In<"N/m">, 2>> load;
  std::optional<bool> hinge_at_from, hinge_at_to;
};

Vector3 in_plane(const auto& pair) { return {pair[0].value, pair[1].value, 0}; }

// A member's geometry and load, and where its deformations are: stretching, then bending.
struct Span {
  double length, load_along, load_across;
  int first;
  std::vector<std::array<double, 2>> modes;  // how much of each end's rotation a bending takes
};

Span add_span(Structure& frame, const FrameMember& member, int from, int to, const Vector3& chord,
              double rigid) {
  const Vector3 along = unit_vector(chord, "a member"), across(-along.y(), along.x(), 0);
  const Vector3 load = member.load ? in_plane(*member.load) : Vector3(0, 0, 0);
  const double length = chord.norm(), rigidity = value_or(member.bending_rigidity, 1);
  Span span{length, load.dot(along), load.dot(across), static_cast<int>(frame.deformations.size())};
  frame.deformations.push_back(
      {relative_motion(from, to, along), value_or(member.axial_rigidity, rigid) / length});
  for (const int freedom : {from, from + 1, to, to + 1})
    frame.loads[freedom] += load[freedom % 3] * length / 2;
  const bool holds_from = member.hinge_at_from != true, holds_to = member.hinge_at_to != true;
  if (holds_from || holds_to) span.modes.push_back({holds_from ? 1.0 : 0.0, holds_to ? 1.0 : 0.0});
  if (holds_from && holds_to) span.modes.push_back({1, -1});
  // Rotations are measured from the chord. Simply supported, the ends would turn by ±qL³/24EI.
  for (const auto [a, b] : span.modes) {
    auto terms = relative_motion(from, to, -(a + b) / length * across);
    terms.insert(terms.end(), {{from + 2, a}, {to + 2, b}});
    frame.deformations.push_back(
        {terms, (b < 0 ? 1 : 3) * rigidity / length, length,
         (a - b) * span.load_across * std::pow(length, 3) / (24 * rigidity)});
  }
  return span;
}

// Axial forces, shear forces and bending moments at both ends, and the moment of greatest size.
std::tuple<Vector, Vector, Vector, double> internal_forces(const Structure& frame,
                                                           const Span& span) {
  double start = 0, end = 0;
  for (int index = span.first; const auto [a, b] : span.modes) {
    start -= a * frame.resistances[++index];
    end += b * frame.resistances[index];
  }
  const double axial = frame.resistances[span.first], pull = span.load_along * span.length / 2,
               load = span.load_across;
  const double shear = (end - start) / span.length - load * span.length / 2;
  const double turn = load == 0 ? 0 : std::clamp(-shear / load, 0.0, span.length);
  const double peak =
      std::ranges::max({start, end, start + (shear + load * turn / 2) * turn}, {}, squared);
  return {Vector{{axial + pull, axial - pull}}, Vector{{shear, shear + load * span.length}},
          Vector{{start, end}}, peak};
}

std::tuple<Vectors, ByName, Vectors, Vectors, Vectors, ByName, std::optional<Vectors>,
           std::optional<ByName>, int>
solve_frame(const std::vector<FrameNode>& nodes, const std::vector<FrameMember>& members) {
  const Places places(nodes, "node");
  const bool elastic = has_rigidities(members, &FrameMember::bending_rigidity);
  const auto chord = [&](const FrameMember& member) -> Vector3 {
    return in_plane(nodes[places[member.to]].at) - in_plane(nodes[places[member.from]].at);
  };
  Structure frame;
  for (const auto& [name, at, fixed, force, couple, slope] : nodes) {
    add_node(frame, name, fixed, slope,
             (force ? in_plane(*force) : Vector3(0, 0, 0)) + Vector3(0, 0, value_or(couple, 0)));
  }
  double rigid = 0;  // an EA whose stretching is too small to matter
  std::vector<bool> turns(nodes.size());
  for (const auto& member : members) {
    require(elastic || !member.axial_rigidity, "an axial_rigidity needs the bending_rigidity too");
    rigid =
        std::max(rigid, 1e8 * value_or(member.bending_rigidity, 1) / chord(member).squaredNorm());
    if (member.hinge_at_from != true) turns[places[member.from]] = true;
    if (member.hinge_at_to != true) turns[places[member.to]] = true;
  }
  std::vector<Span> spans;
  spans.reserve(members.size());
  for (const auto& member : members)
    spans.push_back(add_span(frame, member, 3 * places[member.from], 3 * places[member.to],
                             chord(member), rigid));
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    if (!turns[node] && frame.loads[3 * node + 2] == 0) frame.fixed[3 * node + 2] = true;
  }
  frame.solve();
  Vectors reactions, axial, shear, moments, displacements;
  ByName couples, peaks, rotations;
  for (const auto& node : nodes) {
    const int first = 3 * places[node.name];
    if (node.fixed || node.roller_slope) {
      reactions[node.name] = frame.reactions.segment(first, 2);
      couples[node.name] = frame.reactions[first + 2];
    }
    displacements[node.name] = frame.displacements.segment(first, 2);
    if (turns[first / 3]) rotations[node.name] = frame.displacements[first + 2];
  }
  for (int index = 0; const auto& member : members) {
    const auto [tension, shears, ends, peak] = internal_forces(frame, spans[index++]);
    add_member(axial, member, tension);
    add_member(shear, member, shears);
    add_member(moments, member, ends);
    add_member(peaks, member, peak);
  }
  return {reactions,
          couples,
          axial,
          shear,
          moments,
          peaks,
          elastic ? std::optional(displacements) : std::nullopt,
          elastic ? std::optional(rotations) : std::nullopt,
          frame.indeterminacy};
}

const Declare frame_tool(
    solve_frame,
    {.name = "solve_frame",
     .discipline = "physics",
     .description = "Reactions, internal forces at each member's [from, to] ends, displacements "
                    "and degree of static indeterminacy of a plane frame of Euler-Bernoulli "
                    "members, by the linear stiffness method; up to 400 nodes. y is up, couples "
                    "and rotations are anticlockwise, tension is positive, a positive bending "
                    "moment stretches the right-hand side going from → to, and shear is its slope.",
     .inputs = {{"nodes", "frame_nodes", "",
                 "Put a node at each support and point load. An inclined roller has a "
                 "roller_slope: its surface's angle, anticlockwise from x.",
                 R"({"minItems": 2, "maxItems": 400})"},
                {"members", "frame_members", "",
                 "bending_rigidity is EI; left out, all are alike and there are no displacements. "
                 "Without axial_rigidity (EA) a member barely stretches. load is uniform, in "
                 "global [x, y] per length of member.",
                 R"({"minItems": 1, "maxItems": 2000})"}},
     .outputs = {{"reactions", "force_components[]", "N"},
                 {"reaction_couples", "torque[]", "N*m"},
                 {"axial_forces", "axial_force[][]", "N"},
                 {"shear_forces", "shear_force[][]", "N"},
                 {"bending_moments", "bending_moment[][]", "N*m"},
                 {"peak_moments", "bending_moment[]", "N*m"},
                 {"displacements", "position_components[]", "m"},
                 {"rotations", "angle[]", "rad"},
                 {"indeterminacy", "count"}},
     .example = R"({"nodes": [{"name": "A", "at": [0, 0], "fixed": ["x", "y", "rotation"]},
    {"name": "B", "at": [0, 3], "force": [500, 0]}, {"name": "C", "at": [4, 3], "fixed": ["y"]}],
    "members": [{"from": "A", "to": "B"}, {"from": "B", "to": "C", "load": [0, -2000]}]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
