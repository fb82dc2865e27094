#pragma once

#include <Eigen/Core>

#include "toolkits/declare.hpp"

// A vector travels as a list, and a matrix as a list of rows.
namespace orrery::toolkits {

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

using ComplexMatrix = Eigen::MatrixXcd;
using ComplexVector = Eigen::VectorXcd;
using Vector3 = Eigen::Vector3d;

inline constexpr int max_matrix_side = 512;

template <class Scalar, int Size>
struct Wire<Eigen::Vector<Scalar, Size>> {
  static JsonObject schema() {
    auto schema = Wire<std::vector<Scalar>>::schema();
    schema["minItems"] = std::max(Size, 1);
    if (Size != Eigen::Dynamic) schema["maxItems"] = Size;
    return schema;
  }
  static Eigen::Vector<Scalar, Size> read(const Json& json) {
    const auto numbers = Wire<std::vector<Scalar>>::read(json);
    return Eigen::VectorX<Scalar>::Map(numbers.data(), std::ssize(numbers));
  }
  static Json write(const Eigen::Vector<Scalar, Size>& vector) {
    return Wire<std::vector<Scalar>>::write({vector.begin(), vector.end()});
  }
};

template <class Scalar>
struct Wire<Eigen::MatrixX<Scalar>> {
  using Row = Eigen::VectorX<Scalar>;

  static JsonObject schema() {
    return {{"type", "array"},
            {"items", Wire<Row>::schema()},
            {"minItems", 1},
            {"maxItems", max_matrix_side}};
  }
  static Eigen::MatrixX<Scalar> read(const Json& json) {
    const auto rows = Wire<std::vector<Row>>::read(json);
    Eigen::MatrixX<Scalar> matrix(rows.size(), rows.at(0).size());
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
      if (rows[row].size() != matrix.cols()) {
        throw bad_input("row [{}] of the matrix has {} numbers, and row [0] has {}", row,
                        rows[row].size(), matrix.cols());
      }
      matrix.row(row) = rows[row];
    }
    return matrix;
  }
  static Json write(const Eigen::MatrixX<Scalar>& matrix) {
    JsonArray rows;
    for (const auto& row : matrix.rowwise()) rows.push_back(Wire<Row>::write(row));
    return rows;
  }
};

}  // namespace orrery::toolkits
