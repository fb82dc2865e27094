#include <cmath>

#include "toolkits/common/lapack.hpp"
#include "toolkits/maths/formulas.hpp"

namespace orrery::toolkits {
namespace {

using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Entry {
  int row;
  int column;
  double value;
};

struct SymmetricMatrix {
  int size;
  std::vector<Entry> entries;  // each stands for its mirror image too

  Rows times(const Rows& block) const {
    Rows result = Rows::Zero(block.rows(), block.cols());
    for (const auto& [row, column, value] : entries) {
      result.row(row) += value * block.row(column);
      if (row != column) result.row(column) += value * block.row(row);
    }
    return result;
  }

  // Gershgorin's bounds on the eigenvalues.
  std::pair<double, double> bounds() const {
    Vector centres = Vector::Zero(size);
    Vector radii = Vector::Zero(size);
    for (const auto& [row, column, value] : entries) {
      if (row == column) centres[row] += value;
      for (const int end : {row, column}) radii[end] += row == column ? 0 : std::abs(value);
    }
    return {(centres - radii).minCoeff(), (centres + radii).maxCoeff()};
  }
};

// Chebyshev-filtered subspace iteration (Zhou et al., J. Comput. Phys. 219, 172), which unlike
// Lanczos's method finds every copy of a repeated eigenvalue.
Eigensystem<Matrix> lowest_eigenpairs(const SymmetricMatrix& matrix, int count) {
  const auto [bottom, top] = matrix.bounds();
  const double scale = std::max(-bottom, top);
  const int width = matrix.size <= 100 ? matrix.size : std::min(matrix.size, count + 6);
  Matrix basis = scattered_point(0, Eigen::Index{matrix.size} * width).reshaped(matrix.size, width);
  for (double work = 0; work < 4e9;) {
    basis = svd(basis).left;
    const Matrix image = matrix.times(basis);
    const auto [values, turn] = symmetric_eigensystem(product(basis.transpose(), image));
    basis = product(basis, turn);
    const Matrix misses = product(image, turn) - basis * values.asDiagonal();
    if (misses.leftCols(count).colwise().norm().maxCoeff() <= 1e-11 * scale) {
      return {values.head(count), basis.leftCols(count)};
    }
    const double cut =
        std::max(values[width - 1], values[count - 1] + 1e-2 * (values[count - 1] - bottom));
    const double radius = std::max((top - cut) / 2, 1e-9 * scale);
    // The lowest vector may outgrow the others by only so much before it swamps them.
    const double growth = std::acosh(1 + (cut - values[0]) / radius);
    const int degree = static_cast<int>(std::clamp(10 / (growth + 1e-9), 2.0, 10 + work / 1e6));
    Rows before = basis;
    Rows now = (matrix.times(before) - (cut + radius) * before) / radius;
    for (int step = 1; step < degree; ++step) {
      before = 2 / radius * (matrix.times(now) - (cut + radius) * now) - before;
      now.swap(before);
    }
    basis = now.colwise().normalized();
    work +=
        (2.0 * double(matrix.entries.size()) + 3.0 * matrix.size) * width * (degree + width) + 1e6;
  }
  throw bad_input("the eigenvalues did not converge: they lie too close for the spectrum's width");
}

std::tuple<Vector, Matrix> sparse_lowest(int size, const std::vector<int>& rows,
                                         const std::vector<int>& columns,
                                         const std::vector<double>& values, int count) {
  require(rows.size() == columns.size() && rows.size() == values.size(),
          "rows, columns and values must be equally long");
  require(count <= size, "a matrix of size {} has no {} eigenvalues", size, count);
  SymmetricMatrix matrix{size};
  for (std::size_t at = 0; at < rows.size(); ++at) {
    require(0 <= rows[at] && rows[at] <= columns[at] && columns[at] < size,
            "entry [{}] is not in the upper triangle, where 0 ≤ row ≤ column < size", at);
    require(std::abs(values[at]) < 1e100, "entry [{}] is too large", at);
    matrix.entries.push_back({rows[at], columns[at], values[at]});
  }
  const auto found = lowest_eigenpairs(matrix, count);
  return {found.values, found.vectors.transpose()};
}

const Declare sparse_tool(
    sparse_lowest,
    {.name = "sparse_lowest_eigenpairs",
     .discipline = "maths",
     .description = "The lowest eigenvalues, repeated ones included, and eigenvectors (one to a "
                    "row) of a large sparse real symmetric matrix. Give its upper triangle's "
                    "entries, counted from 0; repeated entries add.",
     .inputs = {{"size", "count", "", "", R"({"minimum": 1, "maximum": 20000})"},
                {"rows", "count[]"},
                {"columns", "count[]"},
                {"values", "number[]"},
                {"count", "count", "", "", R"({"default": 1, "minimum": 1, "maximum": 20})"}},
     .outputs = {{"eigenvalues", "eigenvalue[]"}, {"eigenvectors", "matrix"}},
     .example = R"({"size": 3, "rows": [0, 0, 1, 1, 2], "columns": [0, 1, 1, 2, 2],
                    "values": [2, -1, 2, -1, 2], "count": 2})"});

std::tuple<Vector, int> laplacian_spectrum(const Matrix& adjacency, bool normalized) {
  require_square(adjacency);
  require(adjacency == adjacency.transpose() && adjacency.minCoeff() >= 0,
          "the adjacency matrix must be symmetric, with no negative weight");
  const Vector degrees = adjacency.rowwise().sum();
  const Vector scales = normalized
                            ? Vector((degrees.array() > 0).select(degrees.array().rsqrt(), 0))
                            : Vector::Ones(degrees.size());
  const Matrix laplacian = Matrix(degrees.asDiagonal()) - adjacency;
  Vector values =
      symmetric_eigensystem(scales.asDiagonal() * laplacian * scales.asDiagonal(), false).values;
  int components = 0;
  std::vector<bool> seen(degrees.size());
  for (int first = 0; first < degrees.size(); ++first) {
    components += !seen[first];
    for (std::vector stack{first}; !stack.empty();) {
      const int node = stack.back();
      stack.pop_back();
      for (int next = 0; next < degrees.size(); ++next) {
        if (seen[next] || adjacency(next, node) == 0) continue;
        seen[next] = true;
        stack.push_back(next);
      }
    }
  }
  values.head(components).setZero();
  return {values, components};
}

const Declare laplacian_tool(
    laplacian_spectrum,
    {.name = "graph_laplacian_spectrum",
     .discipline = "maths",
     .description = "The rising eigenvalues of an undirected graph's Laplacian D − A, of which the "
                    "second is the algebraic connectivity, and its number of connected components.",
     .inputs = {{"adjacency", "adjacency_matrix", "", "The edges' weights."},
                {"normalized", "flag", "", "For D^-½ (D − A) D^-½.", R"({"default": false})"}},
     .outputs = {{"eigenvalues", "eigenvalue[]"}, {"components", "count"}},
     .example = R"({"adjacency": [[0, 1, 0], [1, 0, 1], [0, 1, 0]]})"});

}  // namespace
}  // namespace orrery::toolkits
