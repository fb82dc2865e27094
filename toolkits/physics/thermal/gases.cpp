#include "toolkits/physics/classical.hpp"

namespace orrery::toolkits::classical {
namespace {

using constants::gas_constant;

constexpr Input attraction_input{"a", "van_der_waals_a", "Pa*m^6/mol^2",
                                 "Van der Waals; 0 for an ideal gas.", zero_by_default};
constexpr Input covolume_input{"b", "van_der_waals_b", "m^3/mol", "", zero_by_default};
constexpr Input heat_capacity_input{
    "molar_cv", "molar_heat_capacity", "J/(mol*K)",
    "At constant volume: Cp - R, R/(γ - 1), 1.5 R if monatomic, 2.5 R if diatomic."};

// A van der Waals gas. Its volumes are molar.
struct Gas {
  double a = 0, b = 0;

  double pressure(double volume, double temperature) const {
    return gas_constant * temperature / (volume - b) - a / squared(volume);
  }
  double temperature(double volume, double pressure) const {
    return (pressure + a / squared(volume)) * (volume - b) / gas_constant;
  }

  // The densest and the thinnest state, which differ only below the critical point.
  std::pair<double, double> volumes(double pressure, double temperature) const {
    const double most = b + gas_constant * temperature / pressure;
    if (a == 0) return {most, most};
    require(b > 0, "a van der Waals gas needs b as well as a");
    const auto cubic = [&](double v) { return squared(v) * (v - most) + a * (v - b) / pressure; };
    const double gap = std::sqrt(std::max(0.0, squared(most) - 3 * a / pressure));
    const auto liquid = root_between(cubic, 0, (most - gap) / 3),
               vapour = root_between(cubic, (most + gap) / 3, most);
    require(liquid || vapour, "no volume fits these inputs");
    return {liquid ? *liquid : *vapour, vapour ? *vapour : *liquid};
  }

  void require_stable(double volume, double temperature) const {
    require(volume > b, "the molar volume must exceed b");
    require(temperature > 0, "the temperature would not be above 0 K");
    require(gas_constant * temperature * volume > 2 * a * squared(1 - b / volume) &&
                pressure(volume, temperature) > 0,
            "the gas condenses at {:.6g} K and {:.6g} m^3/mol", temperature, volume);
  }
};

std::tuple<double, double, double, double, double, double, double, Given, Given> gas_state(
    Given pressure, Given volume, Given temperature, Given amount, double a, double b,
    Given molar_mass) {
  require_given(3, "pressure, volume, temperature and amount", pressure, volume, temperature,
                amount);
  const Gas gas{a, b};
  const auto [densest, molar] = volume && amount ? std::pair(*volume / *amount, *volume / *amount)
                                                 : gas.volumes(*pressure, *temperature);
  if (!temperature) temperature = gas.temperature(molar, *pressure);
  gas.require_stable(molar, *temperature);
  if (!pressure) pressure = gas.pressure(molar, *temperature);
  const double thermal = gas_constant * *temperature, compression = *pressure * molar / thermal;
  const double fugacity =
      std::exp(compression - 1 - a / (thermal * molar)) * thermal / (*pressure * (molar - b));
  return {*pressure,
          volume ? *volume : molar * *amount,
          *temperature,
          amount ? *amount : *volume / molar,
          molar,
          compression,
          fugacity,
          only_if(!!molar_mass, molar_mass.value_or(0) / molar),
          only_if(densest < molar, densest)};
}

const Declare gas_state_tool(
    gas_state,
    {.name = "gas_state",
     .discipline = "physics",
     .description =
         "The ideal (perfect) gas law pV = nRT, or the van der Waals equation of state: three of "
         "pressure, volume, temperature and amount give the fourth. Where a liquid root exists "
         "too, the results are the vapour's and liquid_molar_volume is added.",
     .inputs = {{"pressure", "absolute_pressure", "Pa", "", above_zero},
                {"volume", "volume", "m^3"},
                {"temperature", "temperature", "K", "", above_zero},
                {"amount", "amount", "mol", "", above_zero},
                attraction_input,
                covolume_input,
                {"molar_mass", "molar_mass", "g/mol", "For the density."}},
     .outputs = {{"pressure", "absolute_pressure", "Pa"},
                 {"volume", "volume", "m^3"},
                 {"temperature", "temperature", "K"},
                 {"amount", "amount", "mol"},
                 {"molar_volume", "gas_molar_volume", "m^3/mol"},
                 {"compression_factor", "compression_factor"},
                 {"fugacity_coefficient", "fugacity_coefficient"},
                 {"density", "density", "g/m^3"},
                 {"liquid_molar_volume", "gas_molar_volume", "m^3/mol"}},
     .example = R"({"pressure": 2e6, "temperature": 300, "amount": 2, "a": 0.366, "b": 4.29e-5})"});

enum class Process { Isothermal, Adiabatic, Isobaric, Isochoric, Polytropic };
constexpr auto names(Process) {
  return std::array{"isothermal", "adiabatic", "isobaric", "isochoric", "polytropic"};
}

// A mole of gas on its way from a state.
struct Path {
  Gas gas;
  Process process;
  double cv, start_volume, start_temperature;
  Given index, external;

  double start_pressure() const { return gas.pressure(start_volume, start_temperature); }

  double temperature_at(double volume) const {
    if (process == Process::Isothermal) return start_temperature;
    if (process != Process::Adiabatic)
      return gas.temperature(volume,
                             start_pressure() * std::pow(start_volume / volume, index.value_or(0)));
    if (external) return start_temperature + (work_to(volume) - cohesion_to(volume)) / cv;
    return start_temperature *
           std::pow((start_volume - gas.b) / (volume - gas.b), gas_constant / cv);
  }

  double volume_where(Given pressure, Given temperature) const {
    const auto miss = [&](double free) {
      const double there = temperature_at(gas.b + free);
      return pressure ? gas.pressure(gas.b + free, there) - *pressure : there - *temperature;
    };
    const double free = start_volume - gas.b, change = miss(free * 1.001) - miss(free);
    require(std::abs(change) > 1e-12 * (pressure ? start_pressure() : start_temperature),
            "this process keeps its {}: give another final value",
            pressure ? "pressure" : "temperature");
    return gas.b + rising_root([&](double x) { return change > 0 ? miss(x) : -miss(x); }, free,
                               "final state");
  }

  double cohesion_to(double volume) const { return gas.a / start_volume - gas.a / volume; }
  double expansion_entropy(double volume) const {
    return gas_constant * std::log((volume - gas.b) / (start_volume - gas.b));
  }

  double work_to(double volume) const {
    if (external) return *external * (start_volume - volume);
    if (process == Process::Isothermal)
      return cohesion_to(volume) - start_temperature * expansion_entropy(volume);
    if (process == Process::Adiabatic)
      return cohesion_to(volume) + cv * (temperature_at(volume) - start_temperature);
    const double growth = std::log(volume / start_volume), power = 1 - index.value_or(0);
    return -start_pressure() * start_volume *
           (power == 0 ? growth : std::expm1(power * growth) / power);
  }
};

std::tuple<double, double, double, double, double, double, double, double, double, double, Given,
           Given>
gas_process(Process process, double amount, double temperature, Given pressure, Given volume,
            Given end_pressure, Given end_volume, Given end_temperature, Given cv, Given external,
            Given index, double a, double b) {
  require_given(1, "initial_pressure and initial_volume", pressure, volume);
  if (!end_pressure && !end_volume && !end_temperature && external > 0) end_pressure = external;
  require_given(1, "final_pressure, final_volume and final_temperature", end_pressure, end_volume,
                end_temperature);
  require(cv || process == Process::Isothermal, "this process needs molar_cv");
  require(!!index == (process == Process::Polytropic),
          "polytropic_index goes with a polytropic process, which needs it");
  require(!external || process <= Process::Adiabatic,
          "external_pressure is for an isothermal or adiabatic process");
  const Gas gas{a, b};
  const double start = volume ? *volume / amount : gas.volumes(*pressure, temperature).second;
  gas.require_stable(start, temperature);
  const Path path{gas, process, cv.value_or(0), start, temperature, index, external};
  const bool rigid = process == Process::Isochoric;
  require(!rigid || !end_volume, "this process keeps its volume: give another final value");
  const double end = rigid        ? start
                     : end_volume ? *end_volume / amount
                                  : path.volume_where(end_pressure, end_temperature);
  if (!end_temperature)
    end_temperature = rigid ? gas.temperature(end, *end_pressure) : path.temperature_at(end);
  gas.require_stable(end, *end_temperature);
  for (int step = 1; step < 64 && a > 0 && !rigid && !external; ++step) {
    const double between = start * std::pow(end / start, step / 64.0);
    gas.require_stable(between, path.temperature_at(between));
  }
  if (!end_pressure) end_pressure = gas.pressure(end, *end_temperature);
  const double work = path.work_to(end),
               energy = path.cv * (*end_temperature - temperature) + path.cohesion_to(end);
  const double heat = process == Process::Adiabatic ? 0 : energy - work;
  const double entropy =
      process == Process::Adiabatic && !external
          ? 0
          : path.cv * std::log(*end_temperature / temperature) + path.expansion_entropy(end);
  require(!external || entropy - heat / temperature > -1e-9,
          "this external_pressure cannot drive the gas to that state");
  const bool isothermal = process == Process::Isothermal;
  const double free_energy = energy - temperature * entropy;
  const double flow_work =
      isothermal && a + b == 0 ? 0 : *end_pressure * end - path.start_pressure() * start;
  return {path.start_pressure(),
          start * amount,
          *end_pressure,
          end * amount,
          *end_temperature,
          work * amount,
          heat * amount,
          energy * amount,
          (energy + flow_work) * amount,
          entropy * amount,
          only_if(isothermal, free_energy * amount),
          only_if(isothermal, (free_energy + flow_work) * amount)};
}

const Declare gas_process_tool(
    gas_process,
    {.name = "gas_process",
     .discipline = "physics",
     .description =
         "The first law for an expansion, compression or heating of an ideal or van der Waals gas "
         "of constant Cv: final state, work, heat, ΔU, ΔH, ΔS and, if isothermal, ΔA and ΔG. ΔU = "
         "heat + work_on_gas. Give the initial pressure or volume, and one final value. It is "
         "reversible unless external_pressure is given.",
     .inputs =
         {{"process", "choice"},
          {"amount", "amount", "mol", "", above_zero},
          {"initial_temperature", "temperature", "K", "", above_zero},
          {"initial_pressure", "absolute_pressure", "Pa", "", above_zero},
          {"initial_volume", "volume", "m^3"},
          {"final_pressure", "absolute_pressure", "Pa", "", above_zero},
          {"final_volume", "volume", "m^3"},
          {"final_temperature", "temperature", "K", "", above_zero},
          heat_capacity_input,
          {"external_pressure", "absolute_pressure", "Pa",
           "Constant; 0 for free expansion. With no final value, the gas ends at this pressure."},
          {"polytropic_index", "polytropic_index", "", "n in pV^n."},
          attraction_input,
          covolume_input},
     .outputs = {{"initial_pressure", "absolute_pressure", "Pa"},
                 {"initial_volume", "volume", "m^3"},
                 {"final_pressure", "absolute_pressure", "Pa"},
                 {"final_volume", "volume", "m^3"},
                 {"final_temperature", "temperature", "K"},
                 {"work_on_gas", "mechanical_work", "J"},
                 {"heat", "heat", "J"},
                 {"internal_energy_change", "energy", "J"},
                 {"enthalpy_change", "heat", "J"},
                 {"entropy_change", "entropy_change", "J/K"},
                 {"helmholtz_energy_change", "energy", "J"},
                 {"gibbs_energy_change", "energy", "J"}},
     .example = R"({"process": "adiabatic", "amount": 2, "initial_temperature": 300,
    "initial_pressure": 5e5, "final_pressure": 1e5, "molar_cv": 20.8})"});

struct Stroke {
  Process process;
  std::optional<Positive<"Pa">> to_pressure;
  std::optional<Positive<"m^3">> to_volume;
  std::optional<Positive<"K">> to_temperature;
  Given polytropic_index;
};

// In the logarithms of pressure, volume and temperature, each process is a straight line.
Vector3 heading(const Stroke& stroke, double cv) {
  if (stroke.process == Process::Isochoric) return {1, 0, 1};
  const double index =
      stroke.process == Process::Polytropic
          ? needed(stroke.polytropic_index, "polytropic_index", stroke.process)
          : std::array{1.0, 1 + gas_constant / cv, 0.0}.at(static_cast<int>(stroke.process));
  return {-index, 1, 1 - index};
}

std::tuple<Vector, Vector, Vector, Vector, Vector, double, double, Given, Given> cycle(
    double pressure, double volume, double temperature, double cv,
    const std::vector<Stroke>& strokes) {
  const auto count = std::ssize(strokes);
  const double amount = pressure * volume / (gas_constant * temperature);
  const Vector3 start = Vector3(pressure, volume, temperature).array().log();
  Matrix states(count, 3);
  Vector works(count), heats(count);
  Vector3 here = start;
  for (int step = 0; const auto& stroke : strokes) {
    const Vector3 line = heading(stroke, cv);
    const std::array targets{value_or(stroke.to_pressure, 0), value_or(stroke.to_volume, 0),
                             value_or(stroke.to_temperature, 0)};
    const auto given = 3 - std::ranges::count(targets, 0),
               axis = std::ranges::max_element(targets) - targets.begin();
    require(given == 1 || (given == 0 && step >= count - 2),
            "steps[{}] needs one of to_pressure, to_volume and to_temperature", step);
    double distance = (start - here).dot(line) / line.squaredNorm();
    if (given == 1) {
      distance = (std::log(targets[axis]) - here[axis]) / line[axis];
    } else if (step == count - 2) {
      const Vector3 last = heading(strokes.back(), cv);
      distance = cross(start - here, last).z() / cross(line, last).z();
    }
    require(std::isfinite(distance), "steps[{}] cannot reach its end: the process keeps that value",
            step);
    const double before = amount * std::exp(here.z()), warming = distance * line.z();
    states.row(step) = here.array().exp();
    works[step] = gas_constant * before * line.y() *
                  (warming == 0 ? distance : std::expm1(warming) / line.z());
    heats[step] =
        stroke.process == Process::Adiabatic ? 0 : works[step] + cv * before * std::expm1(warming);
    here += distance * line;
    ++step;
  }
  require((here - start).norm() < 1e-6,
          "the cycle does not close: it ends at {:.7g} Pa and {:.7g} m^3. Leave out the ends of "
          "the last two steps to close it",
          std::exp(here.x()), std::exp(here.y()));
  const double net = works.sum(), intake = heats.cwiseMax(0).sum();
  return {states.col(0),
          states.col(1),
          states.col(2),
          works,
          heats,
          net,
          intake,
          only_if(net > 0, net / intake),
          only_if(net < 0, -intake / net)};
}

const Declare cycle_tool(
    cycle,
    {.name = "thermodynamic_cycle",
     .discipline = "physics",
     .description =
         "States, work, heat and efficiency of a reversible cycle of an ideal gas of constant Cv: "
         "a heat engine or refrigerator such as Carnot, Otto, Diesel, Brayton or Stirling, with no "
         "regenerator. States are listed at the start of each step.",
     .inputs = {{"pressure", "absolute_pressure", "Pa", "At the start.", above_zero},
                {"volume", "volume", "m^3"},
                {"temperature", "temperature", "K", "", above_zero},
                heat_capacity_input,
                {"steps", "cycle_steps", "",
                 "Each names one value that it ends at. The last one or two may name none, and "
                 "then close the cycle.",
                 R"({"minItems": 3, "maxItems": 100})"}},
     .outputs = {{"pressures", "absolute_pressure[]", "Pa"},
                 {"volumes", "volume[]", "m^3"},
                 {"temperatures", "temperature[]", "K"},
                 {"works_by_gas", "mechanical_work[]", "J"},
                 {"heats_into_gas", "heat[]", "J"},
                 {"net_work_by_gas", "mechanical_work", "J"},
                 {"heat_absorbed", "heat", "J"},
                 {"efficiency", "thermal_efficiency"},
                 {"cooling_performance", "performance_coefficient"}},
     .example =
         R"({"pressure": 1e5, "volume": 0.008, "temperature": 300, "molar_cv": 20.8, "steps": [
    {"process": "adiabatic", "to_volume": 0.001}, {"process": "isochoric", "to_temperature": 1800},
    {"process": "adiabatic"}, {"process": "isochoric"}]})"});

}  // namespace
}  // namespace orrery::toolkits::classical
