#include "toolkits/life/sequence.hpp"

#include "base/embedded.hpp"
#include "base/text.hpp"
#include "toolkits/workspace/text_or_file.hpp"

namespace orrery::toolkits {
namespace {

constexpr std::string_view codes_by_set = "-TCYAWMHGKSBRDVN";
constexpr std::size_t max_letters = 10'000'000;

}  // namespace

const Json& life_table(std::string_view name) {
  static std::map<std::string, Json> tables;
  auto& table = tables[std::string(name)];
  if (table.is_null())
    table = parse_json(embedded_files().at(fmt::format("data/life/{}.json", name))).value();
  return table;
}

std::string letters_of(std::string_view text, std::string_view alphabet, std::string_view kind) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  text = trim(text);
  if (text.starts_with('>')) text.remove_prefix(std::min(text.find('\n'), text.size()));
  require(!text.contains('>'), "there are several FASTA records; choose one with read_sequence");
  require(!text.starts_with("3'") && !text.starts_with("3′"), "write the strand from 5' to 3'");
  for (const std::string_view mark : {"5'-", "5′-", "5'", "5′"}) {
    if (text.starts_with(mark)) text.remove_prefix(mark.size());
  }
  for (const std::string_view mark : {"-3'", "-3′", "3'", "3′"}) {
    if (text.ends_with(mark)) text.remove_suffix(mark.size());
  }
  constexpr char skipped = ' ';
  std::array<char, 256> meaning{};
  for (const unsigned char c : std::string_view(" \t\r\n0123456789")) meaning[c] = skipped;
  for (const unsigned char c : alphabet)
    meaning[c] = meaning[std::tolower(c)] = static_cast<char>(c);
  std::string letters(text.size(), skipped);
  auto next = letters.begin();
  for (const char& c : text) {
    const char letter = meaning[static_cast<unsigned char>(c)];
    if (!letter) {
      throw bad_input("position {} is not {}: {:?}. For a file, use read_sequence",
                      next - letters.begin() + 1, kind, clip(text.substr(&c - text.data()), 8));
    }
    if (letter != skipped) *next++ = letter;
  }
  letters.erase(next, letters.end());
  require(!letters.empty() && letters.size() <= max_letters, "a sequence must have 1 to {} letters",
          max_letters);
  return letters;
}

std::string bases_of(std::string_view text) {
  auto bases = letters_of(text, "ACGTURYSWKMBDHVN", "a nucleotide");
  if (bases.contains('U')) std::ranges::replace(bases, 'U', 'T');
  return bases;
}

void require_definite(std::string_view bases) {
  const auto found =
      std::ranges::find_if(bases, [](char base) { return !std::has_single_bit(base_set(base)); });
  if (found != bases.end())
    throw bad_input("position {} is the ambiguous {}", found - bases.begin() + 1, *found);
}

unsigned base_set(char code) {
  static constexpr auto sets = [] {
    std::array<unsigned char, 256> all{};
    for (std::size_t set = 0; set < codes_by_set.size(); ++set) all[codes_by_set[set]] = set;
    return all;
  }();
  return sets[static_cast<unsigned char>(code)];
}

std::string reverse_complement(std::string_view bases) {
  static constexpr auto partners = [] {
    std::array<char, 256> all{};
    all.fill(codes_by_set[0]);
    // T and C are two bits below A and G.
    for (std::size_t set = 0; set < codes_by_set.size(); ++set) {
      all[codes_by_set[set]] = codes_by_set[(set << 2 | set >> 2) & 15];
    }
    return all;
  }();
  std::string other(bases.size(), ' ');
  std::ranges::transform(bases, other.rbegin(), [](unsigned char base) { return partners[base]; });
  return other;
}

namespace {

using Record = std::tuple<std::string, int, std::string, std::vector<std::string>>;

Record read_record(const std::string& fasta, const std::optional<std::string>& name, int start,
                   std::optional<int> end) {
  const auto whole = "\n" + std::string(trim(text_or_file(fasta)));
  std::vector<std::string> ids;
  std::string_view chosen = whole;  // a file may hold bare letters
  int matches = 0;
  for (auto at = whole.find("\n>"); at != std::string::npos;) {
    const auto next = whole.find("\n>", at + 1);
    const auto record = std::string_view(whole).substr(at + 1, next - at - 1);
    ids.emplace_back(record.substr(1, record.find_first_of(" \t\r\n") - 1));
    if (name ? *name == ids.back() : ids.size() == 1) {
      chosen = record;
      ++matches;
    }
    at = next;
  }
  require(!name || matches == 1, "{} records have the id {}", matches, clip(name.value_or(""), 80));
  require(!chosen.starts_with("\nLOCUS") && !chosen.starts_with("\n@"),
          "GenBank and FASTQ files are not read; save it as FASTA");
  const auto letters = letters_of(chosen, "ABCDEFGHIJKLMNOPQRSTUVWXYZ*", "a residue");
  const auto length = static_cast<int>(letters.size());
  require(start <= end.value_or(length) && end.value_or(length) <= length,
          "start and end must be in order, and within the {} letters", length);
  const auto id = name.value_or(ids.empty() ? "" : ids[0]);
  return {id, length, letters.substr(start - 1, end.value_or(length) - start + 1), ids};
}

const Declare read_tool(
    read_record,
    {.name = "read_sequence",
     .discipline = "life",
     .stage = Stage::Query,
     .description =
         "Reads a DNA, RNA or protein sequence of up to 10 million letters, or a window of "
         "it, from a FASTA file, and lists the ids of the file's records.",
     .inputs = {{"fasta", "fasta", "", "A file of the workspace, or its text."},
                {"id", "text", "", "The record's first word; the first record unless given."},
                {"start", "count", "", "From 1.", R"({"default": 1, "minimum": 1})"},
                {"end", "count", "", "Inclusive."}},
     .outputs = {{"id", "text"},
                 {"full_length", "count"},
                 {"sequence", "biosequence"},
                 {"all_ids", "text[]"}},
     .example =
         R"({"fasta": ">insulin B chain\nFVNQHLCGSHLVEALYLVCGERGFFYTPKT\n", "start": 5, "end": 12})"});

}  // namespace
}  // namespace orrery::toolkits
