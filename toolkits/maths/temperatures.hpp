#pragma once

#include <functional>

#include "toolkits/common/expression.hpp"

// 10 °C is a reading of 283.15 K or a difference of 10 K. These tell which a formula means.
namespace orrery::toolkits {

// As dT, delta_T, ΔT and T_rise do.
bool names_a_difference(std::string_view name);

// An equation that holds at `values`, which are in SI units.
struct TemperatureEquation {
  std::function<double(const Variables&)> residual;
  Variables values;
  std::vector<std::string> readings;  // given in °C or °F
  std::vector<std::string> kelvins;   // other given temperatures that may be readings
  std::string unknown;
  bool unknown_is_temperature = false;
  bool is_thermodynamic = false;  // it has a constant, such as R, that goes with absolute ones

  // Bad input unless the equation shows that `readings` are no differences.
  void require_readings() const;
  // Whether it shows that of its unknown.
  bool gives_a_reading() const;
};

}  // namespace orrery::toolkits
