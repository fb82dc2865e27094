#include <cmath>

#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

using Shares = std::map<std::string, double>;

constexpr std::size_t max_genes = 6;

// One allele of each gene on each of two chromosomes.
std::array<std::string, 2> chromosomes(const std::string& genotype) {
  std::array<std::string, 2> pair;
  if (const auto parts = split(genotype, '/'); parts.size() == 2) {
    pair = {std::string(trim(parts[0])), std::string(trim(parts[1]))};
  } else {
    const auto letters = replace_all(genotype, " ", "");
    for (std::size_t at = 0; at < letters.size(); ++at) pair[at % 2] += letters[at];
  }
  const auto genes = lower(pair[0]);
  const auto is_own = [&](char gene) {
    return scan::is_letter(gene) && std::ranges::count(genes, gene) == 1;
  };
  require(!genes.empty() && genes.size() <= max_genes && genes == lower(pair[1]) &&
              std::ranges::all_of(genes, is_own),
          "\"{}\" is not a genotype such as AaBb or AB/ab, of up to {} genes", clip(genotype, 40),
          max_genes);
  return pair;
}

Shares gametes(const std::array<std::string, 2>& pair, const std::vector<double>& recombination) {
  Shares all;
  const auto genes = pair[0].size();
  for (unsigned choice = 0; choice < 1U << genes; ++choice) {
    std::string gamete;
    double share = 0.5;
    for (std::size_t gene = 0; gene < genes; ++gene) {
      gamete += pair[choice >> gene & 1][gene];
      if (gene > 0)
        share *= (choice >> gene ^ choice >> (gene - 1)) & 1 ? recombination[gene - 1]
                                                             : 1 - recombination[gene - 1];
    }
    if (share > 0) all[gamete] += share;
  }
  return all;
}

std::tuple<Shares, Shares> cross(const std::string& first, const std::string& second,
                                 const std::optional<std::vector<double>>& linkage) {
  const auto mother = chromosomes(first);
  const auto father = chromosomes(second);
  require(lower(mother[0]) == lower(father[0]),
          "the parents must have the same genes in the same order");
  const auto intervals = mother[0].size() - 1;
  const auto recombination = linkage.value_or(std::vector(intervals, 0.5));
  require(recombination.size() == intervals &&
              std::ranges::all_of(recombination, [](double r) { return r <= 0.5; }),
          "give {} recombination fractions, each from 0 to 0.5", intervals);
  Shares phenotypes;
  Shares genotypes;
  const auto sperms = gametes(father, recombination);
  for (const auto& [egg, egg_share] : gametes(mother, recombination)) {
    for (const auto& [sperm, sperm_share] : sperms) {
      std::string genotype;
      std::string phenotype;
      for (std::size_t gene = 0; gene < egg.size(); ++gene) {
        const auto [dominant, other] = std::minmax(egg[gene], sperm[gene]);
        genotype += {dominant, other};
        phenotype += {dominant, dominant < 'a' ? '_' : other};
      }
      genotypes[genotype] += egg_share * sperm_share;
      phenotypes[phenotype] += egg_share * sperm_share;
    }
  }
  return {phenotypes, genotypes};
}

const Declare cross_tool(
    cross,
    {.name = "genetic_cross",
     .discipline = "life",
     .description =
         "The Punnett square of a Mendelian cross of up to 6 autosomal genes: the offspring's "
         "phenotype and genotype probabilities. Capitals are dominant. Genes may be linked, "
         "with no interference.",
     .inputs = {{"first", "genotype", "",
                 "AaBb, which is AB/ab; write Ab/aB for linked genes in repulsion."},
                {"second", "genotype"},
                {"recombination", "recombination_fraction[]", "",
                 "Between each gene and the next; 0.5, unlinked, unless given."}},
     .outputs = {{"phenotypes", "probability[]"}, {"genotypes", "probability[]"}},
     .example = R"({"first": "AaBb", "second": "aabb", "recombination": [0.17]})"});

using Three = std::array<double, 3>;

std::tuple<double, double, Three, Given, Given> hardy_weinberg(const std::optional<Three>& counts,
                                                               Given q, Given affected,
                                                               const std::optional<Three>& fitness,
                                                               int generations) {
  require_given(1, "counts, recessive_allele and recessive_phenotype", counts, q, affected);
  const auto genotypes = [&] { return Three{(1 - *q) * (1 - *q), 2 * *q * (1 - *q), *q * *q}; };
  Given chi_square;
  if (affected) q = std::sqrt(*affected);
  if (counts) {
    const double total = (*counts)[0] + (*counts)[1] + (*counts)[2];
    require(total >= 2, "give the numbers of individuals, not their frequencies");
    q = ((*counts)[1] / 2 + (*counts)[2]) / total;
    if (*q > 0 && *q < 1)
      chi_square = total * std::pow(1 - (*counts)[1] / total / genotypes()[1], 2);
  }
  require(*q <= 1, "a frequency cannot be over 1");
  for (int generation = 0; fitness && generation < generations; ++generation) {
    auto survivors = genotypes();
    for (int index = 0; index < 3; ++index) survivors[index] *= (*fitness)[index];
    const double mean = survivors[0] + survivors[1] + survivors[2];
    require(mean > 0, "nobody survives generation {}", generation + 1);
    q = (survivors[1] / 2 + survivors[2]) / mean;
  }
  return {1 - *q, *q, genotypes(), chi_square,
          chi_square ? std::erfc(std::sqrt(*chi_square / 2)) : Given()};
}

const Declare hardy_weinberg_tool(
    hardy_weinberg,
    {.name = "hardy_weinberg",
     .discipline = "life",
     .description =
         "Hardy-Weinberg allele and genotype frequencies (AA, Aa carriers, aa) at an autosomal "
         "locus. Counts are tested by χ² with one degree of freedom, which needs about 5 expected "
         "of each. With fitness, the frequencies are those after natural selection.",
     .inputs = {{"counts", "genotype_count[]", "", "Of AA, Aa and aa."},
                {"recessive_allele", "allele_frequency", "", "q"},
                {"recessive_phenotype", "probability", "", "q²"},
                {"fitness", "fitness[]", "", "Of AA, Aa and aa."},
                {"generations", "count", "", "Of selection.",
                 R"({"default": 1, "maximum": 1000000})"}},
     .outputs = {{"p", "allele_frequency"},
                 {"q", "allele_frequency"},
                 {"genotypes", "probability[]"},
                 {"chi_square", "number"},
                 {"p_value", "probability"}},
     .example = R"({"counts": [298, 489, 213]})"});

using Map = std::tuple<std::string, std::vector<double>, std::vector<double>,
                       std::optional<std::vector<double>>, Given>;

Map linkage(const Shares& offspring) {
  require(offspring.size() >= 2, "give the count of each class of offspring");
  const auto genes = lower(offspring.begin()->first);
  const auto count = static_cast<int>(genes.size());
  require(count == 2 || count == 3, "name each class by two or three alleles, such as AbC");
  // A class and its reciprocal are one: bit g says that gene g's case differs from gene 0's.
  std::array<double, 8> classes{};
  double total = 0;
  for (const auto& [name, number] : offspring) {
    require(lower(name) == genes && std::ranges::all_of(name, scan::is_letter) && number >= 0,
            "every class must name the genes {} in order, and have a count", genes);
    int bits = 0;
    for (int gene = 1; gene < count; ++gene)
      bits |= ((name[gene] < 'a') != (name[0] < 'a')) << gene;
    classes[bits] += number;
    total += number;
  }
  const auto parental = std::ranges::max_element(classes) - classes.begin();
  require(std::ranges::count(classes, classes[parental]) == 1,
          "no pair of classes is the commonest, so no linkage is seen");
  const auto between = [&](int one, int other) {
    double recombinants = 0;
    for (int bits = 0; bits < 8; ++bits)
      recombinants +=
          ((bits ^ parental) >> one ^ (bits ^ parental) >> other) & 1 ? classes[bits] : 0;
    return recombinants / total;
  };
  std::vector<int> order{0, 1};
  if (count == 3) {
    order = std::ranges::max({std::vector{0, 1, 2}, std::vector{0, 2, 1}, std::vector{1, 0, 2}}, {},
                             [&](const auto& one) { return between(one[0], one[2]); });
  }
  Map map;
  auto& [sequence, fractions, distances, corrected, interference] = map;
  corrected.emplace();
  sequence = genes[order[0]];
  for (int next = 1; next < count; ++next) {
    sequence += genes[order[next]];
    fractions.push_back(between(order[next - 1], order[next]));
    distances.push_back(100 * fractions.back());
    corrected->push_back(-50 * std::log1p(-2 * fractions.back()));
  }
  if (std::ranges::max(fractions) >= 0.5) corrected.reset();
  if (count == 3 && fractions[0] * fractions[1] > 0)
    interference = 1 - (fractions[0] + fractions[1] - between(order[0], order[2])) /
                           (2 * fractions[0] * fractions[1]);
  return map;
}

const Declare linkage_tool(
    linkage,
    {.name = "linkage_map",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Maps genes from a two-point or three-point test cross: gene order, recombination "
         "frequencies and map distances in centimorgans (plain and Haldane's) between neighbours, "
         "and crossover interference. The commonest pair of classes is taken as parental.",
     .inputs = {{"offspring", "test_cross", "",
                 R"(Counts by the heterozygous parent's gamete: {"AB": 410, "Ab": 90, …}.)"}},
     .outputs = {{"order", "text"},
                 {"recombination", "recombination_fraction[]"},
                 {"centimorgans", "number[]"},
                 {"haldane_centimorgans", "number[]"},
                 {"interference", "number"}},
     .example = R"({"offspring": {"AB": 965, "ab": 944, "Ab": 206, "aB": 185}})"});

std::tuple<double, double, double> epistasis(double first, double second, double both,
                                             double wild) {
  require(wild > 0, "the wild type's fitness must be positive");
  const double expected = first * second / (wild * wild);
  return {expected, both / wild - expected, (both - first - second) / wild + 1};
}

const Declare epistasis_tool(
    epistasis,
    {.name = "epistasis_score",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Genetic interaction: a double mutant's fitness, relative to the wild type, less what "
         "multiplicative or additive effects predict. Negative is synergistic (synthetic sick "
         "or lethal); positive is buffering, as within one pathway.",
     .inputs = {{"first_mutant", "fitness"},
                {"second_mutant", "fitness"},
                {"double_mutant", "fitness"},
                {"wild_type", "fitness", "", "", R"({"default": 1})"}},
     .outputs = {{"expected_product", "fitness"},
                 {"multiplicative", "number"},
                 {"additive", "number"}},
     .example = R"({"first_mutant": 0.8, "second_mutant": 0.7, "double_mutant": 0.2})"});

}  // namespace
}  // namespace orrery::toolkits
