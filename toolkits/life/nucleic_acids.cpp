
#include <cmath>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "toolkits/common/constants.hpp"
#include "toolkits/life/sequence.hpp"

namespace orrery::toolkits {
namespace {

constexpr double water_mass = 18.0153;
constexpr std::size_t max_sites = 100'000;

std::string with_uracil(std::string bases) {
  // Without a branch, which random bases would mispredict.
  for (char& base : bases) base = static_cast<char>(base + (base == 'T') * ('U' - 'T'));
  return bases;
}

std::tuple<std::string, std::string> strands(const std::string& sequence) {
  const auto bases = bases_of(sequence);
  const auto other = reverse_complement(bases);
  return {is_rna(sequence) ? with_uracil(other) : other, with_uracil(bases)};
}

const Declare strands_tool(
    strands,
    {.name = "reverse_complement",
     .discipline = "life",
     .description =
         "The complementary strand of DNA or RNA, and the mRNA transcript for which the given "
         "strand is the coding (sense) one; both 5' to 3'. To transcribe a template strand, "
         "call it again on the reverse complement.",
     .inputs = {{"sequence", "nucleotide_sequence", "", bases_help}},
     .outputs = {{"reverse_complement", "nucleotide_sequence"},
                 {"transcript", "nucleotide_sequence"}},
     .example = R"({"sequence": "ATGGCCATTGTAATGGGCCGC"})"});

double gc_fraction(std::string_view bases) {
  return static_cast<double>(std::ranges::count(bases, 'G') + std::ranges::count(bases, 'C')) /
         static_cast<double>(bases.size());
}

std::tuple<int, std::map<std::string, int>, double, double, double> properties(
    const std::string& sequence) {
  const auto bases = bases_of(sequence);
  require_definite(bases);
  const bool rna = is_rna(sequence);
  const auto& masses = life_table("nucleotides").at(rna ? "rna_mass" : "dna_mass");
  const auto spelled = [&](const std::string& base) { return rna ? with_uracil(base) : base; };
  std::map<std::string, int> counts;
  double strand = water_mass;
  double partner = water_mass;
  for (const std::string base : {"A", "C", "G", "T"}) {
    const int count = counts[spelled(base)] = static_cast<int>(std::ranges::count(bases, base[0]));
    strand += count * (masses.at(spelled(base)).as_double() - water_mass);
    partner += count * (masses.at(spelled(reverse_complement(base))).as_double() - water_mass);
  }
  return {static_cast<int>(bases.size()), counts, gc_fraction(bases), strand, strand + partner};
}

const Declare properties_tool(
    properties,
    {.name = "nucleic_acid_properties",
     .discipline = "life",
     .description =
         "The length, base counts, GC content and molecular weight of linear DNA, or of RNA "
         "if it has U. Strands are free acids with a 5' phosphate; a synthetic oligonucleotide "
         "without one is 79.98 lighter.",
     .inputs = {{"sequence", "nucleotide_sequence", "", bases_help}},
     .outputs = {{"length", "count"},
                 {"counts", "count[]"},
                 {"gc_fraction", "fraction"},
                 {"single_strand_mass", "molar_mass", "g/mol"},
                 {"double_strand_mass", "molar_mass", "g/mol"}},
     .example = R"({"sequence": "ATGGCCATTGTAATGGGCCGC"})"});

std::tuple<double, double, double, double> melting(const std::string& primer, double nanomolar,
                                                   double sodium, double magnesium, double dntp) {
  const auto bases = bases_of(primer);
  require_definite(bases);
  require(!is_rna(primer), "the parameters are for DNA, not RNA");
  require(bases.size() >= 6 && bases.size() <= 100, "the primer must have 6 to 100 bases");
  const auto& stacks = life_table("nucleotides").at("stacks").as_object();
  double enthalpy = 0;
  double entropy = 0;
  // A stack reads the same from the other strand.
  const auto add = [&](const std::string& key) {
    const auto& terms = stacks.at(stacks.contains(key) ? key : reverse_complement(key));
    enthalpy += terms.at(0).to_number<double>();
    entropy += terms.at(1).to_number<double>();
  };
  for (std::size_t at = 0; at + 1 < bases.size(); ++at) add(bases.substr(at, 2));
  add({bases.front()});
  add({bases.back()});
  const bool symmetric = bases == reverse_complement(bases);
  if (symmetric) add("symmetry");
  // Magnesium as sodium: von Ahsen et al., Clin. Chem. 47, 1956 (2001).
  const double salt = (sodium + 120 * std::sqrt(std::max(magnesium - dntp, 0.0))) / 1000;
  require(salt >= 0.005 && salt <= 1.5,
          "the salt is equivalent to {:.3g} M sodium; the model needs 0.005 to 1.5 M", salt);
  entropy += 0.368 * static_cast<double>(bases.size() - 1) * std::log(salt);
  const double mixing =
      constants::gas_constant / 4.184 * std::log(nanomolar * 1e-9 / (symmetric ? 1 : 4));
  return {1000 * enthalpy / (entropy + mixing) - 273.15, gc_fraction(bases), enthalpy,
          enthalpy - 0.31015 * entropy};
}

const Declare melting_tool(
    melting,
    {.name = "primer_melting_temperature",
     .discipline = "life",
     .description =
         "The melting temperature Tm of a PCR primer or DNA oligonucleotide of 6 to 100 bases "
         "on its exact complement, by nearest neighbours with a salt correction (SantaLucia 1998), "
         "and the duplex's enthalpy and free energy at 37 °C.",
     .inputs = {{"primer", "primer", "", bases_help},
                {"strands", "primer_concentration", "nM",
                 "Both strands together, in equal amounts.",
                 R"({"default": 50, "minimum": 0.001, "maximum": 1e7})"},
                {"sodium", "buffer_concentration", "mM", "With potassium.", R"({"default": 50})"},
                {"magnesium", "concentration", "mM", "", R"({"default": 0})"},
                {"dntp", "concentration", "mM", "", R"({"default": 0})"}},
     .outputs = {{"melting_temperature", "temperature", "°C"},
                 {"gc_fraction", "fraction"},
                 {"enthalpy", "molar_energy", "kcal/mol"},
                 {"free_energy", "molar_energy", "kcal/mol"}},
     .example = R"({"primer": "AGAGTTTGATCCTGGCTCAG", "magnesium": 1.5})"});

// Where `pattern`, which may have ambiguous codes, surely lies. A circle's sites may span its ends.
std::vector<int> matches(const std::string& bases, std::string_view pattern, bool circular) {
  // Shift-and: bit i says that the last i + 1 bases fit the pattern's start.
  require(pattern.size() <= 64, "a site or a primer may have up to 64 bases");
  std::array<std::uint64_t, 256> fits{};
  for (const char code : std::string_view("ACGTRYSWKMBDHVN")) {
    for (std::size_t at = 0; at < pattern.size(); ++at)
      fits[code] |= std::uint64_t{(base_set(code) & ~base_set(pattern[at])) == 0} << at;
  }
  std::vector<int> starts;
  const std::size_t last = pattern.size() - 1;
  const std::size_t size = bases.size();
  std::uint64_t state = 0;
  for (std::size_t at = 0; at < size + (circular && last < size ? last : 0); ++at) {
    state = (state << 1 | 1) & fits[bases[at < size ? at : at - size]];
    if (state >> last & 1) starts.push_back(static_cast<int>(at - last));
  }
  require(starts.size() <= max_sites, "{} occurs over {} times", pattern, max_sites);
  return starts;
}

struct Enzyme {
  std::string site;
  int top;  // bases from the site's start to the cut
  int bottom;
};

Enzyme enzyme_named(const std::string& name) {
  if (const auto cut = name.find('^'); cut != std::string::npos) {
    const auto site = bases_of(name.substr(0, cut) + name.substr(cut + 1));
    require(site == reverse_complement(site) && site.size() + 1 == name.size(),
            "a site that is written out must be a palindrome such as G^AATTC");
    return {site, static_cast<int>(cut), static_cast<int>(site.size() - cut)};
  }
  std::vector<std::string> known;
  for (const auto& [key, entry] : life_table("restriction_enzymes").at("enzymes").as_object()) {
    if (lower(key) == lower(replace_all(name, " ", "")))
      return {as_text(entry.at(0)), entry.at(1).to_number<int>(), entry.at(2).to_number<int>()};
    known.emplace_back(key);
  }
  throw bad_input("the enzyme \"{}\" is not known; give its site as in G^AATTC{}", clip(name, 40),
                  did_you_mean(clip(name, 40), known));
}

using Digest = std::tuple<std::map<std::string, std::string>,
                          std::map<std::string, std::vector<int>>, std::vector<int>>;

Digest digest(const std::string& sequence, const std::vector<std::string>& enzymes, bool circular) {
  const auto bases = bases_of(sequence);
  const auto size = static_cast<int>(bases.size());
  Digest result;
  auto& [sites, cuts, fragments] = result;
  std::set<int> all;
  for (const auto& name : enzymes) {
    const auto [site, top, bottom] = enzyme_named(name);
    std::set<int> own;
    const auto cut_at = [&](std::string_view pattern, int upper, int lower) {
      for (const int start : matches(bases, pattern, circular)) {
        if (circular) {
          own.insert(((start + upper - 1) % size + size) % size + 1);
        } else if (start + std::min(upper, lower) > 0 && start + std::max(upper, lower) < size) {
          own.insert(start + upper);
        }
      }
    };
    const auto length = static_cast<int>(site.size());
    cut_at(site, top, bottom);
    if (const auto other = reverse_complement(site); other != site)
      cut_at(other, length - bottom, length - top);
    sites[name] = top >= 0 && top <= length && top + bottom == length
                      ? std::string(site).insert(top, "^")
                      : fmt::format("{}({}/{})", site, top - length, bottom - length);
    cuts[name].assign(own.begin(), own.end());
    all.merge(own);
  }
  int previous = circular && !all.empty() ? *all.rbegin() - size : 0;
  if (!circular || all.empty()) all.insert(size);
  for (const int cut : all) fragments.push_back(cut - std::exchange(previous, cut));
  std::ranges::sort(fragments, std::greater());
  return result;
}

const Declare digest_tool(
    digest,
    {.name = "restriction_digest",
     .discipline = "life",
     .description =
         "Restriction sites and fragment lengths of a complete digest of linear or circular "
         "(plasmid) DNA. A cut is given as the base of the top strand, from 1, after which it "
         "falls. Methylation is ignored.",
     .inputs = {{"sequence", "nucleotide_sequence", "", bases_help},
                {"enzymes", "restriction_enzyme[]", "",
                 "Names such as EcoRI, or sites such as G^AATTC.",
                 R"({"minItems": 1, "maxItems": 50})"},
                {"circular", "flag", "", "", R"({"default": false})"}},
     .outputs = {{"sites", "text[]"}, {"cuts", "count[][]"}, {"fragments", "count[]"}},
     .example =
         R"({"sequence": "TTAGAATTCGGCATGGATCCAAGCTTGAATTCAT", "enzymes": ["EcoRI", "BamHI"]})"});

std::tuple<int, std::string> amplify(const std::string& sequence, const std::string& forward,
                                     const std::string& reverse, int annealed, bool circular) {
  const auto bases = bases_of(sequence);
  const std::array primers{bases_of(forward), bases_of(reverse)};
  const auto size = static_cast<int>(bases.size());
  std::set<std::string> products;
  // Either primer may lie on either strand, and one alone may make a product.
  for (const auto& left : primers) {
    require(left.size() >= 8, "a primer must have 8 bases or more");
    const auto head = left.substr(left.size() - std::min<std::size_t>(annealed, left.size()));
    for (const auto& right : primers) {
      const auto tail = reverse_complement(right);
      const auto ends = matches(bases, tail.substr(0, annealed), circular);
      for (const int start : matches(bases, head, circular)) {
        const int from = start + static_cast<int>(head.size());
        for (const int end : ends | std::views::reverse) {
          const int gap = circular ? (end - from + 2 * size) % size : end - from;
          if (gap < 0) break;
          auto middle = bases.substr(from % size, gap);
          middle += bases.substr(0, gap - middle.size());
          auto product = fmt::format("{}{}{}", left, middle, tail);
          products.insert(left == primers[0] ? std::move(product) : reverse_complement(product));
          if (products.size() > 1) {
            throw bad_input("the primers give several products, such as {} and {} bp",
                            products.begin()->size(), products.rbegin()->size());
          }
        }
      }
    }
  }
  require(!products.empty(),
          "the primers' last {} bases do not anneal facing each other; write both 5' to 3'",
          annealed);
  return {static_cast<int>(products.begin()->size()), *products.begin()};
}

const Declare pcr_tool(
    amplify,
    {.name = "pcr_product",
     .discipline = "life",
     .description =
         "The amplicon that two PCR primers make from a template, with their 5' tails. Their 3' "
         "ends must match exactly; several different products are an error.",
     .inputs = {{"template", "nucleotide_sequence", "", bases_help},
                {"forward", "primer", "", "5' to 3'."},
                {"reverse", "primer", "", "5' to 3'."},
                {"annealed", "count", "", "How many bases at a primer's 3' end must match.",
                 R"({"default": 15, "minimum": 8, "maximum": 64})"},
                {"circular", "flag", "", "", R"({"default": false})"}},
     .outputs = {{"length", "count"}, {"product", "nucleotide_sequence"}},
     .example = R"({"template": "CCATGGTGAGCAAGGGCGAGGAGCTGTTCACCGGGGTGGTGCCCATCCTGGTCGAGCTGG",
                   "forward": "ATGGTGAGCAAGGGCG", "reverse": "CTCGACCAGGATGGGC"})"});

}  // namespace
}  // namespace orrery::toolkits
