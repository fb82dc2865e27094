#pragma once

#include <string_view>

// Angular momenta are passed doubled, so that halves are whole.
namespace orrery::toolkits::atomic {

// Twice `value`, which must be a multiple of one half.
int doubled(double value, std::string_view name);
bool is_triangle(int a, int b, int c);
double wigner_3j(int j1, int j2, int j3, int m1, int m2, int m3);

}  // namespace orrery::toolkits::atomic
