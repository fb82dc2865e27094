#include "toolkits/common/constants.hpp"
#include "toolkits/declare.hpp"

namespace orrery::toolkits {
namespace {

using namespace constants;

std::tuple<double, double, double, double> convert(Given wavelength, Given energy, Given frequency,
                                                   Given wavenumber) {
  if (!!wavelength + !!energy + !!frequency + !!wavenumber != 1) {
    throw bad_input("give exactly one of wavelength, energy, frequency and wavenumber");
  }
  const double hertz = wavelength  ? light_speed / (*wavelength * 1e-9)
                       : energy    ? *energy * elementary_charge / planck
                       : frequency ? *frequency * 1e12
                                   : *wavenumber * 100 * light_speed;
  return {wavelength.value_or(light_speed / hertz * 1e9),
          energy.value_or(planck * hertz / elementary_charge), frequency.value_or(hertz / 1e12),
          wavenumber.value_or(hertz / light_speed / 100)};
}

const Declare convert_tool(
    convert, {.name = "photon_convert",
              .discipline = "physics",
              .description = "Given one of the wavelength, energy, frequency and wavenumber of a "
                             "photon of light in vacuum, gives all four.",
              .inputs = {{"wavelength", "wavelength", "nm"},
                         {"energy", "photon_energy", "eV"},
                         {"frequency", "photon_frequency", "THz"},
                         {"wavenumber", "wavenumber", "cm^-1"}},
              .outputs = {{"wavelength", "wavelength", "nm"},
                          {"energy", "photon_energy", "eV"},
                          {"frequency", "photon_frequency", "THz"},
                          {"wavenumber", "wavenumber", "cm^-1"}},
              .example = R"({"wavelength": 532})"});

}  // namespace
}  // namespace orrery::toolkits
