#include <bit>

#include "base/text.hpp"
#include "toolkits/common/numerics.hpp"
#include "toolkits/life/sequence.hpp"

namespace orrery::toolkits {
namespace {

constexpr Input code_input{"genetic_code", "genetic_code", "",
                           "NCBI's number: 1 standard, 2 vertebrate mitochondrial, 11 bacterial.",
                           R"({"default": 1})"};

// What every reading of an ambiguous codon agrees on, or else X.
char amino_acid(std::string_view codon, std::string_view code) {
  char found = 0;
  for (auto first = base_set(codon[0]); first; first &= first - 1) {
    for (auto second = base_set(codon[1]); second; second &= second - 1) {
      for (auto third = base_set(codon[2]); third; third &= third - 1) {
        const char one = code[16 * std::countr_zero(first) + 4 * std::countr_zero(second) +
                              std::countr_zero(third)];
        if (found && found != one) return 'X';
        found = one;
      }
    }
  }
  return found;
}

// With * for each stop.
std::string translated(std::string_view bases, int number) {
  const auto code = text_at(life_table("genetic_codes"), fmt::format("/codes/{}", number));
  require(!code.empty(), "there is no genetic code {} with fixed stop codons", number);
  std::string protein;
  for (; bases.size() >= 3; bases.remove_prefix(3)) protein += amino_acid(bases, code);
  return protein;
}

std::string before_stop(const std::string& protein) { return protein.substr(0, protein.find('*')); }

std::tuple<std::string, int, bool, int> translate(const std::string& sequence, int frame,
                                                  bool to_stop, int code) {
  auto bases = bases_of(sequence);
  require(frame != 0, "the frame is 1, 2 or 3, or negative for the other strand");
  if (frame < 0) bases = reverse_complement(bases);
  bases.erase(0, std::abs(frame) - 1);
  require(bases.size() >= 3, "the frame has no whole codon");
  auto protein = translated(bases, code);
  const bool has_stop = protein.contains('*');
  const auto read = to_stop && has_stop ? protein.find('*') + 1 : protein.size();
  if (to_stop) protein = before_stop(protein);
  return {protein, static_cast<int>(protein.size()), has_stop,
          static_cast<int>(bases.size() - 3 * read)};
}

const Declare translate_tool(
    translate,
    {.name = "translate_sequence",
     .discipline = "life",
     .description =
         "Translates coding-strand DNA or mRNA into protein, from the frame's first codon "
         "whether or not it is a start; find_open_reading_frames looks for starts. A codon "
         "that could mean several amino acids gives X.",
     .inputs = {{"sequence", "nucleotide_sequence", "", bases_help},
                {"frame", "reading_frame", "", "Negative for the reverse complement.",
                 R"({"default": 1, "minimum": -3, "maximum": 3})"},
                {"to_stop", "flag", "", "If false, it goes on past stops, which are *.",
                 R"({"default": true})"},
                code_input},
     .outputs = {{"protein", "protein_sequence"},
                 {"length", "count"},
                 {"met_stop", "flag"},
                 {"bases_left", "count"}},
     .example = R"({"sequence": "ATGGCCATTGTAATGGGCCGCTGAAAG"})"});

struct ReadingFrame {
  int frame;
  int start;
  int end;
  std::string protein;
};

std::tuple<std::optional<std::string>, int, std::vector<ReadingFrame>> open_frames(
    const std::string& sequence, int shortest, int code) {
  constexpr std::size_t max_listed = 100;
  const auto bases = bases_of(sequence);
  const auto size = static_cast<int>(bases.size());
  std::vector<ReadingFrame> found;
  for (const int sign : {1, -1}) {
    const auto strand = sign > 0 ? bases : reverse_complement(bases);
    const auto place = [&](std::size_t at) {
      return sign > 0 ? static_cast<int>(at) + 1 : size - static_cast<int>(at);
    };
    for (int offset = 0; offset < std::min(3, size); ++offset) {
      const auto protein = translated(std::string_view(strand).substr(offset), code);
      for (std::size_t from = 0, stop = 0; (stop = protein.find('*', from)) != std::string::npos;
           from = stop + 1) {
        while (from < stop && strand.compare(offset + 3 * from, 3, "ATG") != 0) ++from;
        if (std::cmp_less(stop - from, shortest)) continue;
        found.push_back({sign * (offset + 1), place(offset + 3 * from),
                         place(offset + 3 * stop + 2), protein.substr(from, stop - from)});
      }
    }
  }
  std::ranges::stable_sort(found, std::greater(),
                           [](const ReadingFrame& one) { return one.protein.size(); });
  const auto count = static_cast<int>(found.size());
  found.resize(std::min(found.size(), max_listed));
  return {found.empty() ? std::nullopt : std::optional(found[0].protein), count, found};
}

const Declare frames_tool(
    open_frames,
    {.name = "find_open_reading_frames",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Open reading frames (ORFs) from ATG to a stop codon on both strands of linear DNA or "
         "RNA; lists the 100 longest. Positions count from 1 on the given strand and include the "
         "stop.",
     .inputs = {{"sequence", "nucleotide_sequence", "", bases_help},
                {"min_length", "count", "", "In amino acids.", R"({"default": 10, "minimum": 1})"},
                code_input},
     .outputs = {{"longest_protein", "protein_sequence"}, {"count", "count"}, {"frames", "table"}},
     .example = R"({"sequence": "CCATGGCCATTGTAATGGGCCGCTGAAAG", "min_length": 3})"});

std::tuple<std::string, std::string, std::string, std::string, std::string> mutate(
    const std::string& sequence, int position, const std::string& removed,
    const std::string& inserted, int code) {
  const auto bases = bases_of(sequence);
  require_definite(bases);
  const auto old_bases = removed.empty() ? "" : bases_of(removed);
  const auto new_bases = inserted.empty() ? "" : bases_of(inserted);
  require_definite(new_bases);
  require(old_bases != new_bases, "nothing changes");
  require(position <= std::ssize(bases), "the sequence has only {} bases", bases.size());
  const auto there = bases.substr(position - 1, old_bases.size());
  require(there == old_bases, "position {} has {}, not {}", position, clip(there, 40),
          clip(old_bases, 40));
  const auto mutant = std::string(bases).replace(position - 1, old_bases.size(), new_bases);
  const auto whole_before = translated(bases, code);
  const auto whole_after = translated(mutant, code);
  const auto before = before_stop(whole_before);
  const auto after = before_stop(whole_after);
  const auto shift = std::ssize(new_bases) - std::ssize(old_bases);
  const auto expected = std::ssize(before) + shift / 3;
  const auto effect = [&] {
    if (position > 3 * std::ssize(before) + (whole_before.contains('*') ? 3 : 0))
      return "untranslated";
    if (bases.starts_with("ATG") && !mutant.starts_with("ATG")) return "start lost";
    if (shift % 3 != 0) return "frameshift";
    if (after == before) return "silent";
    if (std::ssize(after) != expected)
      return std::ssize(after) < expected ? "nonsense" : "stop lost";
    return shift == 0 ? "missense" : shift > 0 ? "in-frame insertion" : "in-frame deletion";
  }();
  const auto [was, now] = std::ranges::mismatch(whole_before, whole_after);
  const auto at = was - whole_before.begin();
  const bool differs = after != before && was != whole_before.end() && now != whole_after.end();
  return {effect, differs ? fmt::format("{}{}{}", *was, at + 1, *now) : "none", before, after,
          mutant};
}

const Declare mutation_tool(
    mutate,
    {.name = "mutation_effect",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "Applies a substitution, insertion or deletion to a coding sequence that is in frame "
         "from its first base, and tells whether it is silent, missense, nonsense or a "
         "frameshift, with the first amino acid that changes. Splicing is ignored.",
     .inputs = {{"sequence", "nucleotide_sequence", "", bases_help},
                {"position", "count", "",
                 "From 1: the first base removed, or the one that an insertion goes before.",
                 R"({"minimum": 1})"},
                {"removed", "short_bases", "", "The bases there now.", R"({"default": ""})"},
                {"inserted", "short_bases", "", "", R"({"default": ""})"},
                code_input},
     .outputs = {{"effect", "text"},
                 {"first_change", "text"},
                 {"original_protein", "protein_sequence"},
                 {"mutant_protein", "protein_sequence"},
                 {"mutant_sequence", "nucleotide_sequence"}},
     .example =
         R"({"sequence": "ATGGTGCATCTGACTCCTGAGGAGAAGTAA", "position": 20, "removed": "A", "inserted": "T"})"});

// Gly-Ala-Ser and GlyAlaSer as GAS; anything else as it is. GLYALASER is nine residues.
std::string with_single_letters(const std::string& sequence) {
  const auto codes = replace_all(replace_all(trim(sequence), "-", ""), " ", "");
  const bool mixed_case = codes.size() > 1 && std::isupper(static_cast<unsigned char>(codes[0])) &&
                          std::islower(static_cast<unsigned char>(codes[1]));
  if (!mixed_case && sequence.find_first_of("- ") != 3) return sequence;
  const auto& known = life_table("amino_acids").at("letters").as_object();
  std::string letters;
  for (std::size_t at = 0; at < codes.size(); at += 3) {
    const auto* letter = known.if_contains(lower(codes.substr(at, 3)));
    require(letter || !mixed_case, "residue {} is not a three-letter code", at / 3 + 1);
    if (!letter) return sequence;
    letters += as_text(*letter);
  }
  return letters;
}

using Counts = std::map<std::string, int>;

// Henderson-Hasselbalch, for groups that do not feel each other.
RealFunction charge_curve(const std::string& protein, const Counts& counts) {
  const auto& table = life_table("amino_acids");
  struct Group {
    double pk;
    int count;
    int sign;
  };
  std::vector<Group> groups;
  for (const int sign : {1, -1}) {
    const auto end = sign > 0 ? fmt::format("/first_pk/{}", protein.front())
                              : fmt::format("/last_pk/{}", protein.back());
    for (const auto& [name, value] : table.at(sign > 0 ? "basic_pk" : "acidic_pk").as_object()) {
      if (name.ends_with("term"))
        groups.push_back({number_at(table, end).value_or(value.as_double()), 1, sign});
      if (counts.contains(name)) groups.push_back({value.as_double(), counts.at(name), sign});
    }
  }
  return [groups](double ph) {
    double charge = 0;
    for (const auto& [pk, count, sign] : groups)
      charge += sign * count / (1 + std::pow(10, sign * (ph - pk)));
    return charge;
  };
}

using Properties = std::tuple<int, double, double, Given, double, double, double, Given, Counts>;

Properties protein_properties(const std::string& sequence, double ph) {
  auto protein =
      letters_of(with_single_letters(sequence), "ACDEFGHIKLMNOPQRSTUVWY*", "a definite amino acid");
  if (protein.ends_with('*')) protein.pop_back();
  require(!protein.empty() && !protein.contains('*'), "the sequence has a stop at position {}",
          before_stop(protein).size() + 1);
  require(protein.size() < 20 || protein.find_first_not_of("ACGTU") != std::string::npos ||
              !protein.contains('C') || !protein.contains('G'),
          "this looks like DNA or RNA; use translate_sequence first");
  std::array<int, 128> tally{};
  for (const char letter : protein) ++tally[letter];
  Counts counts;
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if (tally[letter]) counts[{letter}] = tally[letter];
  }
  const auto total = [&](std::string_view column) {
    double sum = 0;
    for (const auto& [letter, count] : counts)
      sum += count * number_at(life_table("amino_acids").at(column), "/" + letter).value_or(0);
    return sum;
  };
  const auto length = static_cast<int>(protein.size());
  const auto charge = charge_curve(protein, counts);
  // Pace et al., Protein Sci. 4, 2411 (1995).
  const double reduced = 5500.0 * tally['W'] + 1490.0 * tally['Y'];
  const int cystines = tally['C'] / 2;
  return {length,
          total("average_mass") - 18.0153 * (length - 1),
          total("monoisotopic_mass") - 18.010565 * (length - 1),
          root_between(charge, 0, 14),
          charge(ph),
          reduced,
          reduced + 125.0 * cystines,
          tally['U'] || tally['O'] ? Given() : total("hydropathy") / length,
          counts};
}

const Declare protein_properties_tool(
    protein_properties,
    {.name = "protein_properties",
     .discipline = "life",
     .description =
         "The molecular weight, isoelectric point (pI, with Bjellqvist's pK values), net charge, "
         "extinction coefficient at 280 nm, hydropathy (GRAVY) and amino acid composition of "
         "an unmodified, unfolded protein or peptide.",
     .inputs = {{"sequence", "protein_sequence", "", "In one-letter or three-letter codes."},
                {"ph", "ph", "", "For the charge.",
                 R"({"default": 7, "minimum": 0, "maximum": 14})"}},
     .outputs = {{"length", "count"},
                 {"mass", "molar_mass", "g/mol"},
                 {"monoisotopic_mass", "molar_mass", "g/mol"},
                 {"isoelectric_point", "ph"},
                 {"charge", "number"},
                 {"extinction_reduced", "protein_extinction", "L/(mol*cm)"},
                 {"extinction_with_cystines", "protein_extinction", "L/(mol*cm)"},
                 {"gravy", "number"},
                 {"counts", "count[]"}},
     .example = R"({"sequence": "FVNQHLCGSHLVEALYLVCGERGFFYTPKT"})"});

}  // namespace
}  // namespace orrery::toolkits
