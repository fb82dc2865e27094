#include <xraylib/xraylib.h>

#include <memory>

#include "base/text.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/declare.hpp"

// xraylib answers 0 for what it lacks, and counts energies in keV.
namespace orrery::toolkits {
namespace {

using ByName = std::map<std::string, double>;

constexpr double kev_angstroms =
    constants::planck * constants::light_speed / constants::elementary_charge * 1e7;
constexpr int heaviest = 98;

// In the order of xraylib's shells.
constexpr std::array<std::pair<const char*, const char*>, 21> shells{
    {{"K", "1s"},     {"L1", "2s"},    {"L2", "2p1/2"}, {"L3", "2p3/2"}, {"M1", "3s"},
     {"M2", "3p1/2"}, {"M3", "3p3/2"}, {"M4", "3d3/2"}, {"M5", "3d5/2"}, {"N1", "4s"},
     {"N2", "4p1/2"}, {"N3", "4p3/2"}, {"N4", "4d3/2"}, {"N5", "4d5/2"}, {"N6", "4f5/2"},
     {"N7", "4f7/2"}, {"O1", "5s"},    {"O2", "5p1/2"}, {"O3", "5p3/2"}, {"O4", "5d3/2"},
     {"O5", "5d5/2"}}};

int atomic_number(const std::string& symbol) {
  const int number = symbol.size() > 2 ? 0 : SymbolToAtomicNumber(symbol.c_str(), nullptr);
  require(number > 0 && number <= heaviest, "\"{}\" is not the symbol of an element up to Cf",
          clip(symbol, 40));
  return number;
}

std::tuple<ByName, ByName, ByName> lines(const std::string& element) {
  constexpr std::array<std::pair<const char*, int>, 9> all{{{"Ka", KA_LINE},
                                                            {"Ka1", KA1_LINE},
                                                            {"Ka2", KA2_LINE},
                                                            {"Kb1", KB1_LINE},
                                                            {"La1", LA1_LINE},
                                                            {"La2", LA2_LINE},
                                                            {"Lb1", LB1_LINE},
                                                            {"Lg1", LG1_LINE},
                                                            {"Ma1", MA1_LINE}}};
  const int number = atomic_number(element);
  ByName energies;
  ByName wavelengths;
  ByName edges;
  for (const auto& [name, line] : all) {
    if (const double energy = LineEnergy(number, line, nullptr); energy > 0) {
      energies[name] = energy;
      wavelengths[name] = kev_angstroms / energy;
    }
  }
  for (int shell = K_SHELL; shell <= M5_SHELL; ++shell) {
    if (const double energy = EdgeEnergy(number, shell, nullptr); energy > 0)
      edges[shells.at(shell).first] = energy;
  }
  return {energies, wavelengths, edges};
}

const Declare lines_tool(
    lines, {.name = "xray_lines",
            .discipline = "materials",
            .stage = Stage::Query,
            .description =
                "An element's characteristic X-ray emission lines (Kα, Kβ, Lα, Mα; Ka is the "
                "weighted mean) and absorption edges, for XRF, EDS and X-ray tubes, from xraylib. "
                "They are good to a few eV, too coarse for precise lattice parameters.",
            .inputs = {{"element", "xray_element"}},
            .outputs = {{"energies", "xray_energy[]", "keV"},
                        {"wavelengths", "xray_wavelength[]", "Å"},
                        {"edges", "xray_energy[]", "keV"}},
            .example = R"({"element": "Cu"})"});

std::tuple<double, Given, Given, Given, Given> attenuation(const std::string& material,
                                                           double energy, Given density,
                                                           Given thickness) {
  require(material.size() <= 200 && !material.contains('\0'), "the material is not a formula");
  const double per_mass = CS_Total_CP(material.c_str(), energy, nullptr);
  require(per_mass > 0, "\"{}\" is not a formula such as Ca5(PO4)3OH, of elements up to Cf",
          material);
  if (const int number = SymbolToAtomicNumber(material.c_str(), nullptr); number > 0 && !density) {
    if (const double usual = ElementDensity(number, nullptr); usual > 0) density = usual;
  }
  require(density || !thickness, "give the density of {}", material);
  if (!density) return {per_mass, {}, {}, {}, {}};
  const double linear = per_mass * *density;
  return {per_mass, density, linear, 1e4 / linear,
          thickness ? std::exp(-linear * *thickness * 1e-4) : Given()};
}

const Declare attenuation_tool(
    attenuation,
    {.name = "xray_attenuation",
     .discipline = "materials",
     .description =
         "The mass and linear attenuation (absorption) coefficients, 1/e depth and "
         "transmission of a material for a narrow beam of X-rays or gamma rays of 1 to 800 "
         "keV, with coherent scattering, from xraylib.",
     .inputs = {{"material", "absorber", "", "A chemical formula."},
                {"energy", "xray_energy", "keV", "", R"({"minimum": 1, "maximum": 800})"},
                {"density", "density", "g/cm^3", "For an element, its usual one unless given."},
                {"thickness", "absorber_thickness", "um"}},
     .outputs = {{"mass_coefficient", "mass_attenuation", "cm^2/g"},
                 {"density", "density", "g/cm^3"},
                 {"linear_coefficient", "reciprocal_length", "1/cm"},
                 {"attenuation_length", "absorber_thickness", "um"},
                 {"transmission", "fraction"}},
     .example = R"({"material": "Ni", "energy": 8.048, "thickness": 15})"});

std::tuple<ByName, ByName, ByName> core_levels(const std::string& element, double photon,
                                               double work_function) {
  const int number = atomic_number(element);
  ByName binding;
  ByName kinetic;
  ByName splitting;
  for (int shell = 0; shell < std::ssize(shells); ++shell) {
    const std::string level = shells.at(shell).second;
    const double energy = 1e3 * EdgeEnergy(number, shell, nullptr);
    if (energy == 0 || energy + work_function >= photon) continue;
    binding[level] = energy;
    kinetic[level] = photon - energy - work_function;
    // A doublet's lower j comes just before.
    if (shell > 0 && level.starts_with(std::string_view(shells.at(shell - 1).second, 2))) {
      const double gap = 1e3 * EdgeEnergy(number, shell - 1, nullptr) - energy;
      if (gap > 0) splitting[level.substr(0, 2)] = gap;
    }
  }
  return {binding, kinetic, splitting};
}

const Declare levels_tool(
    core_levels,
    {.name = "xps_lines",
     .discipline = "materials",
     .stage = Stage::Query,
     .description =
         "An element's core-level binding energies for photoelectron spectroscopy (XPS), with "
         "the kinetic energies and spin-orbit splittings. They are xraylib's edges, within a "
         "few eV of the pure element's, with no chemical shifts. Doublet areas go as 1:2 (p), "
         "2:3 (d) and 3:4 (f).",
     .inputs = {{"element", "xray_element"},
                {"photon_energy", "xray_energy", "eV", "Al Kα unless given.",
                 R"({"default": 1486.6})"},
                {"work_function", "analyser_work_function", "eV", "The spectrometer's.",
                 R"({"default": 0})"}},
     .outputs = {{"binding_energies", "core_level_energy[]", "eV"},
                 {"kinetic_energies", "energy[]", "eV"},
                 {"splittings", "energy[]", "eV"}},
     .example = R"({"element": "Ti"})"});

std::tuple<std::vector<std::string>, std::vector<double>> identify(
    double energy, double window, const std::optional<std::vector<std::string>>& elements) {
  std::vector<bool> wanted(heaviest + 1, !elements);
  for (const auto& symbol : elements.value_or({})) wanted[atomic_number(symbol)] = true;
  std::multimap<double, std::pair<std::string, double>> by_miss;
  for (int number = 1; number <= heaviest; ++number) {
    for (int shell = 0; wanted[number] && shell < std::ssize(shells); ++shell) {
      const double level = 1e3 * EdgeEnergy(number, shell, nullptr);
      if (level == 0 || std::abs(level - energy) > window) continue;
      const std::unique_ptr<char, void (*)(void*)> symbol(AtomicNumberToSymbol(number, nullptr),
                                                          xrlFree);
      by_miss.insert({std::abs(level - energy),
                      {fmt::format("{} {}", symbol.get(), shells.at(shell).second), level}});
    }
  }
  std::vector<std::string> levels;
  std::vector<double> energies;
  for (const auto& [miss, match] : by_miss) {
    levels.push_back(match.first);
    energies.push_back(match.second);
  }
  return {levels, energies};
}

const Declare identify_tool(
    identify,
    {.name = "identify_xps_peak",
     .discipline = "materials",
     .stage = Stage::Analysis,
     .description =
         "The core levels whose binding energies lie near an XPS peak, nearest first. "
         "Oxidation shifts a level by several eV, so the nearest need not be the one; Auger "
         "lines are not listed.",
     .inputs = {{"binding_energy", "core_level_energy", "eV"},
                {"window", "energy", "eV", "", R"({"default": 6, "minimum": 0, "maximum": 100})"},
                {"elements", "xray_element[]", "", "Those that may be present; all unless given."}},
     .outputs = {{"levels", "text[]"}, {"binding_energies", "core_level_energy[]", "eV"}},
     .example = R"({"binding_energy": 458.6, "elements": ["Ti", "O", "C"]})"});

}  // namespace
}  // namespace orrery::toolkits
