#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

double power_of(double level) { return std::pow(10, level / 10); }

std::tuple<double, double> combine(const Vector& levels, const std::optional<Vector>& durations,
                                   Given background) {
  const Vector weights = durations.value_or(Vector::Ones(levels.size()));
  require(weights.size() == levels.size(), "give one duration for each level");
  Vector powers = levels.unaryExpr(&power_of);
  if (background) powers.array() -= power_of(*background);
  require(powers.minCoeff() > 0, "every level must be above the background");
  return {10 * std::log10(powers.sum()), 10 * std::log10(powers.dot(weights) / weights.sum())};
}

const Declare combine_tool(
    combine,
    {.name = "combine_sound_levels",
     .discipline = "physics",
     .description = "Adds the decibel levels of incoherent noise sources, and gives their energy "
                    "average over time (Leq), after taking any background out of each.",
     .inputs = {{"levels", "sound_level[]", "dB"},
                {"durations", "duration[]", "s", "For the average; equal if left out."},
                {"background", "sound_level", "dB"}},
     .outputs = {{"total_level", "sound_level", "dB"}, {"equivalent_level", "sound_level", "dB"}},
     .example = R"({"levels": [80, 83, 76]})"});

std::tuple<double, double, double> sound_level(Given level, Given pressure, Given intensity,
                                               double distance_ratio, double impedance,
                                               double reference) {
  require_given(1, "level, rms_pressure and intensity", level, pressure, intensity);
  if (!pressure)
    pressure = level ? reference * std::sqrt(power_of(*level)) : std::sqrt(*intensity * impedance);
  const double there = *pressure / distance_ratio;
  return {20 * std::log10(there / reference), there, squared(there) / impedance};
}

const Declare sound_level_tool(
    sound_level,
    {.name = "sound_level_pressure",
     .discipline = "physics",
     .description =
         "Converts between sound pressure level in decibels, RMS pressure and intensity of a "
         "travelling wave, and moves them to another distance from a point source in a free field. "
         "With the defaults the level is also the intensity level re 1 pW/m².",
     .inputs = {{"level", "sound_level", "dB"},
                {"rms_pressure", "sound_pressure", "Pa"},
                {"intensity", "sound_intensity", "W/m^2"},
                {"distance_ratio", "distance_ratio", "", "New over old.", one_by_default},
                {"impedance", "acoustic_impedance", "Pa*s/m", "Density × speed of sound.",
                 R"({"default": 400})"},
                {"reference_pressure", "reference_sound_pressure", "Pa", "1e-6 in water.",
                 R"({"default": 2e-5})"}},
     .outputs = {{"level", "sound_level", "dB"},
                 {"rms_pressure", "sound_pressure", "Pa"},
                 {"intensity", "sound_intensity", "W/m^2"}},
     .example = R"({"level": 94, "distance_ratio": 2})"});

std::tuple<double, double, double> doppler(double frequency, double source, double observer,
                                           double sound) {
  require(std::abs(source) < sound && std::abs(observer) < sound,
          "source and observer must be slower than sound");
  const double heard = frequency * (sound + observer) / (sound - source);
  return {heard, (sound - source) / frequency, heard * (sound + source) / (sound - observer)};
}

const Declare doppler_tool(
    doppler,
    {.name = "doppler_shift",
     .discipline = "physics",
     .description = "The Doppler effect for sound, not light: the frequency that an observer "
                    "hears, and that of the echo which returns from it to the source. Velocities "
                    "are relative to the medium, and positive towards the other.",
     .inputs = {{"frequency", "frequency", "Hz"},
                {"source_velocity", "velocity", "m/s", "", zero_by_default},
                {"observer_velocity", "velocity", "m/s", "", zero_by_default},
                {"sound_speed", "sound_speed", "m/s", "", R"({"default": 343})"}},
     .outputs = {{"observed_frequency", "frequency", "Hz"},
                 {"wavelength", "distance", "m"},
                 {"echo_frequency", "frequency", "Hz"}},
     .example = R"({"frequency": 440, "source_velocity": 20})"});

}  // namespace
}  // namespace orrery::toolkits::classical
