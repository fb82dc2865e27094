#pragma once

#include "toolkits/common/numerics.hpp"

namespace orrery::toolkits {

// Rising points from `lower` to `upper` that cut the range into pieces on which quadrature sees
// every narrow feature. A formula has those only at an end, at zero, or where one of its `parts`,
// such as the x - 656 of a spectral line, changes sign. `quick` suits one level of a multiple
// integral.
std::vector<double> cuts_at_narrow_features(const RealFunction& function,
                                            const std::vector<RealFunction>& parts, double lower,
                                            double upper, bool quick);

}  // namespace orrery::toolkits
