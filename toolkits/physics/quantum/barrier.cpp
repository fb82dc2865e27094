#include "toolkits/physics/quantum/potential.hpp"

namespace orrery::toolkits::quantum {
namespace {

using namespace constants;
using Complex = std::complex<double>;

struct Layer {
  In<"eV"> height;
  Positive<"nm"> width;
};

struct Scattering {
  double transmission, reflection;
};

// Carries ψ'/ψ and ln|ψ| back from the outgoing wave, so that no barrier overflows.
Scattering scatter(const Mesher::Mesh& layers, double energy, double exit_potential,
                   double kinetic) {
  if (energy <= exit_potential) return {0, 1};
  const double incoming = std::sqrt(energy / kinetic),
               outgoing = std::sqrt((energy - exit_potential) / kinetic);
  Complex slope(0, outgoing);
  double log_density = 0;
  for (auto layer = layers.widths.size(); layer-- > 0;) {
    const double excess = (layers.potentials[layer] - energy) / kinetic,
                 width = layers.widths[layer];
    const double phase = std::sqrt(std::abs(excess)) * width;
    require(phase < 1e9, "a layer is over 1e9 wavelengths thick: check the units");
    const double odd = excess > 0 ? -std::expm1(-2 * phase) / 2 : std::sin(phase);
    const double even = excess > 0 ? 1 - odd : std::cos(phase);
    const double reach = phase > 0 ? width * odd / phase : width;
    const Complex ratio = even - reach * slope;
    slope = (even * slope - excess * reach) * std::conj(ratio) / std::norm(ratio);
    log_density += std::log(std::norm(ratio)) + (excess > 0 ? 2 * phase : 0);
  }
  const Complex wave(0, incoming);
  return {4 * incoming * outgoing * std::exp(-log_density) / std::norm(wave + slope),
          std::norm((wave - slope) / (wave + slope))};
}

std::tuple<Numbers, Numbers> barrier_transmission(const Numbers& energies,
                                                  const std::optional<std::vector<Layer>>& layers,
                                                  const std::optional<std::string>& formula,
                                                  Given width, double exit_potential, double mass,
                                                  const Variables& variables) {
  require_given(1, "layers and potential", layers, formula);
  require(!formula == !width, "a potential, and nothing else, needs a width");
  Mesher::Mesh fine, coarse;
  if (formula) {
    const Mesher mesher(formula_of(*formula, variables), 0, *width, false);
    coarse = mesher.mesh(1);
    fine = mesher.mesh(2);
  }
  for (const auto& layer : layers.value_or(std::vector<Layer>())) {
    fine.widths.push_back(layer.width);
    fine.potentials.push_back(layer.height);
  }
  const double kinetic = electron_kinetic_scale / mass;
  Numbers transmissions, reflections;
  for (const double energy : energies) {
    auto [through, back] = scatter(fine, energy, exit_potential, kinetic);
    if (formula) {
      const auto rough = scatter(coarse, energy, exit_potential, kinetic);
      require(std::abs(through - rough.transmission) <= 0.01 * through,
              "the potential varies too fast for its width, at {} eV", energy);
      through = std::min(through + (through - rough.transmission) / 3, 1.0);
      back = std::max(back + (back - rough.reflection) / 3, 0.0);
    }
    transmissions.push_back(through);
    reflections.push_back(back);
  }
  return {transmissions, reflections};
}

const Declare barrier_tool(
    barrier_transmission,
    {.name = "barrier_transmission",
     .discipline = "physics",
     .description = "Quantum tunnelling: the transmission and reflection probabilities of a "
                    "particle that comes from zero potential onto rectangular barriers or wells, a "
                    "step (no layers, and an exit potential), or a potential formula. Solves the "
                    "Schrödinger equation, without the WKB approximation, for up to 2000 energies.",
     .inputs = {{"energies", "particle_kinetic_energy[]", "eV", "",
                 R"({"minItems": 1, "maxItems": 2000})"},
                {"layers", "barrier_layers", "", "", R"({"maxItems": 2000})"},
                {"potential", "potential_formula", "",
                 "In eV, of x from 0 to width in nm; ke2 is e²/4πε₀."},
                {"width", "confinement_length", "nm"},
                {"exit_potential", "energy_level", "eV", "Beyond the barrier.",
                 R"({"default": 0})"},
                mass_input,
                variables_input},
     .outputs = {{"transmissions", "tunnelling_probability[]"}, {"reflections", "probability[]"}},
     .example = R"({"energies": [1.0], "layers": [{"height": 3, "width": 0.25}]})"});

}  // namespace
}  // namespace orrery::toolkits::quantum
