#include <cmath>
#include <random>

#include "toolkits/declare.hpp"

namespace orrery::toolkits::condensed {
namespace {

// Wolff's cluster updates, which stay quick at the critical point. A field enters as the chance
// that a grown cluster flips, and heat-bath sweeps move what clusters then cannot.
class Lattice {
 public:
  Lattice(int side, int dimensions, double temperature, double field, int seed)
      : spins_(static_cast<std::size_t>(std::pow(side, dimensions)), field < 0 ? -1 : 1),
        degree_(2 * dimensions),
        temperature_(temperature),
        field_(field),
        random_(seed) {
    for (int site = 0; site < size(); ++site) {
      for (int stride = 1; stride < size(); stride *= side) {
        const int place = site / stride % side;
        for (const int step : {1, side - 1})
          neighbours_.push_back(site + ((place + step) % side - place) * stride);
      }
    }
    for (int sum = -degree_; sum <= degree_; ++sum) {
      for (const int spin : {-1, 1})
        flip_chances_.push_back(1 / (1 + std::exp(2 * spin * (sum + field) / temperature)));
    }
  }

  int size() const { return static_cast<int>(spins_.size()); }

  void sweep() {
    for (int site = 0; site < size(); ++site) {
      if (chance(flip_chances_[2 * (around(site) + degree_) + (spins_[site] > 0)]))
        spins_[site] *= -1;
    }
    flip_cluster();
  }

  // Both per site.
  std::pair<double, double> energy_and_magnetization() const {
    int bonds = 0, total = 0;
    for (int site = 0; site < size(); ++site) {
      bonds += spins_[site] * around(site);
      total += spins_[site];
    }
    return {(-bonds / 2.0 - field_ * total) / size(), 1.0 * total / size()};
  }

 private:
  std::span<const int> neighbours(int site) const {
    return {&neighbours_[std::size_t{1} * site * degree_], static_cast<std::size_t>(degree_)};
  }
  bool chance(double probability) {
    return static_cast<double>(random_() >> 11) * 0x1p-53 < probability;
  }

  int around(int site) const {
    int sum = 0;
    for (const int other : neighbours(site)) sum += spins_[other];
    return sum;
  }

  void flip_cluster() {
    const double joins = -std::expm1(-2 / temperature_);
    cluster_.assign(1, static_cast<int>(random_() % spins_.size()));
    const int spin = spins_[cluster_[0]];
    spins_[cluster_[0]] = -spin;
    for (std::size_t next = 0; next < cluster_.size(); ++next) {
      for (const int other : neighbours(cluster_[next])) {
        if (spins_[other] != spin || !chance(joins)) continue;
        spins_[other] = -spin;
        cluster_.push_back(other);
      }
    }
    if (chance(std::exp(-2 * field_ * spin * static_cast<double>(cluster_.size()) / temperature_)))
      return;
    for (const int site : cluster_) spins_[site] = spin;
  }

  std::vector<int> spins_, neighbours_, cluster_;
  std::vector<double> flip_chances_;
  int degree_;
  double temperature_, field_;
  std::mt19937_64 random_;
};

double mean(std::span<const double> values) {
  return std::ranges::fold_left(values, 0.0, std::plus()) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
  const double centre = mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - centre) * (value - centre);
  return sum / static_cast<double>(values.size() - 1);
}

// From the means of blocks, since successive sweeps are correlated.
double standard_error(std::span<const double> values) {
  std::array<double, 20> means{};
  const auto length = values.size() / means.size();
  for (std::size_t block = 0; block < means.size(); ++block)
    means[block] = mean(values.subspan(block * length, length));
  return std::sqrt(variance(means) / means.size());
}

std::tuple<double, double, double, double, double, double> ising_monte_carlo(
    int side, double temperature, int dimensions, double field, int sweeps, int seed) {
  require(std::pow(side, dimensions) * sweeps <= 4e7, "sites times sweeps may be at most 4e7");
  Lattice lattice(side, dimensions, temperature, field, seed);
  std::vector<double> energies, moments;
  for (int sweep = -sweeps / 5; sweep < sweeps; ++sweep) {
    lattice.sweep();
    if (sweep < 0) continue;
    const auto [energy, moment] = lattice.energy_and_magnetization();
    energies.push_back(energy);
    moments.push_back(field == 0 ? std::abs(moment) : moment);
  }
  return {mean(energies),
          standard_error(energies),
          mean(moments),
          standard_error(moments),
          lattice.size() * variance(energies) / (temperature * temperature),
          lattice.size() * variance(moments) / temperature};
}

const Declare ising_tool(
    ising_monte_carlo,
    {.name = "ising_monte_carlo",
     .discipline = "physics",
     .description = "Monte Carlo simulation (heat bath and Wolff clusters) of the classical Ising "
                    "ferromagnet, H = -JΣss - hΣs, on a periodic chain, square or cubic lattice. "
                    "Results are per site, with J = k = 1 and standard errors; without a field the "
                    "magnetisation is |m|. Sites times sweeps may be 4e7.",
     .inputs = {{"side", "lattice_site_count", "", "", R"({"minimum": 3})"},
                {"temperature", "ising_temperature", "", "kT/J"},
                {"dimensions", "lattice_dimensions", "", "",
                 R"({"default": 2, "minimum": 1, "maximum": 3})"},
                {"field", "ising_field", "", "h/J", R"({"default": 0})"},
                {"sweeps", "monte_carlo_sweeps", "", "",
                 R"({"default": 5000, "minimum": 500, "maximum": 1000000})"},
                {"seed", "count", "", "", R"({"default": 0})"}},
     .outputs = {{"energy", "ising_energy"},
                 {"energy_error", "ising_standard_error"},
                 {"magnetization", "site_magnetization"},
                 {"magnetization_error", "ising_standard_error"},
                 {"heat_capacity", "ising_heat_capacity"},
                 {"susceptibility", "ising_susceptibility"}},
     .example = R"({"side": 8, "temperature": 2.5, "sweeps": 500})"});

}  // namespace
}  // namespace orrery::toolkits::condensed
