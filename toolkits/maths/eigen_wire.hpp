#pragma once

#include <Eigen/Core>

#include "toolkits/declare.hpp"

// A vector travels as a list, and a matrix as a list of rows.
namespace orrery::toolkits {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

inline constexpr int max_matrix_side = 500;

template <>
struct Wire<Vector> {
  static JsonObject schema() {
    auto schema = Wire<std::vector<double>>::schema();
    schema["minItems"] = 1;
    return schema;
  }
  static Vector read(const Json& json) {
    const auto numbers = Wire<std::vector<double>>::read(json);
    return Vector::Map(numbers.data(), std::ssize(numbers));
  }
  static Json write(const Vector& vector) { return JsonArray(vector.begin(), vector.end()); }
};

template <>
struct Wire<Matrix> {
  static JsonObject schema() {
    return {{"type", "array"},
            {"items", Wire<Vector>::schema()},
            {"minItems", 1},
            {"maxItems", max_matrix_side}};
  }
  static Matrix read(const Json& json) {
    const auto rows = Wire<std::vector<Vector>>::read(json);
    Matrix matrix(rows.size(), rows.at(0).size());
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
      if (rows[row].size() != matrix.cols()) {
        throw bad_input("row [{}] of the matrix has {} numbers, and row [0] has {}", row,
                        rows[row].size(), matrix.cols());
      }
      matrix.row(row) = rows[row];
    }
    return matrix;
  }
  static Json write(const Matrix& matrix) {
    JsonArray rows;
    for (const auto& row : matrix.rowwise()) rows.push_back(Wire<Vector>::write(row));
    return rows;
  }
};

}  // namespace orrery::toolkits
