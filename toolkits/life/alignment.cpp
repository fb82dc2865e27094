// Gotoh's algorithm (J. Mol. Biol. 162, 705): the best alignment with affine gap costs.
#include <cmath>

#include "toolkits/life/sequence.hpp"

namespace orrery::toolkits {
namespace {

enum class Mode { Global, Local, Overlap };
constexpr auto names(Mode) { return std::array{"global", "local", "overlap"}; }

enum class Scoring {
  Identity,
  Blosum45,
  Blosum50,
  Blosum62,
  Blosum80,
  Blosum90,
  Pam30,
  Pam70,
  Pam250
};
constexpr auto names(Scoring) {
  return std::array{"identity", "BLOSUM45", "BLOSUM50", "BLOSUM62", "BLOSUM80",
                    "BLOSUM90", "PAM30",    "PAM70",    "PAM250"};
}

constexpr std::size_t max_cells = 200'000'000;
constexpr double never = -1e300;

struct Scores {
  std::vector<std::array<double, 128>> pair{128};
  double open;
  double extend;
};

// A cell's byte: which kinds of step give its best score, and whether each gap goes on from one.
enum Step : std::uint8_t { Across = 1, Down = 2, Start = 4, LongAcross = 8, LongDown = 16 };

struct Table {
  std::vector<std::uint8_t> steps;
  double score = never;
  std::size_t row = 0;  // where the alignment ends
  std::size_t column = 0;
};

Table fill(std::string_view first, std::string_view second, const Scores& scores, Mode mode) {
  const std::size_t width = second.size() + 1;
  const double open = scores.open;
  const double extend = scores.extend;
  const double floor = mode == Mode::Local ? 0 : never;
  const auto edge = [&](std::size_t length) {
    return mode != Mode::Global || length == 0 ? 0
                                               : -open - extend * static_cast<double>(length - 1);
  };
  Table table{std::vector<std::uint8_t>((first.size() + 1) * width)};
  if (mode != Mode::Global) table.score = 0;
  std::vector<double> best(width);
  std::vector<double> downs(width, never);
  for (std::size_t column = 0; column < width; ++column) best[column] = edge(column);
  for (std::size_t row = 1; row <= first.size(); ++row) {
    const double* pair = scores.pair[first[row - 1]].data();
    double* above = best.data();
    double* down_above = downs.data();
    std::uint8_t* steps = &table.steps[row * width];
    double diagonal = std::exchange(above[0], edge(row));
    double across = never;
    // Opening costs no less than extending, so a gap need never open from a gap of its own kind.
    double left = above[0];
    for (std::size_t column = 1; column < width; ++column) {
      const double matched = diagonal + pair[static_cast<unsigned char>(second[column - 1])];
      diagonal = above[column];
      const bool long_down = down_above[column] - extend > diagonal - open;
      const bool long_across = across - extend > left - open;
      const double down = down_above[column] =
          std::max(down_above[column] - extend, diagonal - open);
      across = std::max(across - extend, left - open);
      left = std::max(std::max(matched, down), floor);
      const double score = above[column] = std::max(left, across);
      steps[column] = (across > left) * Across | (down > matched) * Down |
                      (score <= floor) * Start | long_across * LongAcross | long_down * LongDown;
    }
    const bool last = row == first.size();
    if (mode == Mode::Global && !last) continue;
    const bool any_column = mode == Mode::Local || (mode == Mode::Overlap && last);
    for (std::size_t column = any_column ? 1 : width - 1; column < width; ++column) {
      if (best[column] <= table.score) continue;
      table.score = best[column];
      table.row = row;
      table.column = column;
    }
  }
  return table;
}

using Span = std::array<int, 2>;
using Alignment = std::tuple<double, double, int, int, int, Span, Span, std::string, std::string>;

Alignment trace(std::string_view first, std::string_view second, const Table& table, Mode mode) {
  std::string upper;
  std::string lower;
  auto row = table.row;
  auto column = table.column;
  int identical = 0;
  int gaps = 0;
  const auto take = [&](bool from_first, bool from_second) {
    upper += from_first ? first[--row] : '-';
    lower += from_second ? second[--column] : '-';
    identical += upper.back() == lower.back();
    gaps += from_first != from_second;
  };
  const auto step = [&] { return table.steps[row * (second.size() + 1) + column]; };
  while (row > 0 && column > 0 && !(step() & Start)) {
    const bool across = step() & Across;
    if (!across && !(step() & Down)) {
      take(true, true);
      continue;
    }
    for (bool longer = true; longer; take(!across, across))
      longer = step() & (across ? LongAcross : LongDown);
  }
  while (mode == Mode::Global && row + column > 0) take(row > 0, row == 0);
  require(!upper.empty(), "no part of the sequences aligns with a positive score");
  const auto length = static_cast<int>(upper.size());
  return {table.score,
          static_cast<double>(identical) / length,
          identical,
          gaps,
          length,
          {static_cast<int>(row) + 1, static_cast<int>(table.row)},
          {static_cast<int>(column) + 1, static_cast<int>(table.column)},
          {upper.rbegin(), upper.rend()},
          {lower.rbegin(), lower.rend()}};
}

Alignment align(const std::string& one, const std::string& other, Mode mode,
                std::optional<Scoring> scoring, Given match, Given mismatch, double open,
                double extend) {
  constexpr std::string_view all_letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ*";
  auto first = letters_of(one, all_letters, "a residue");
  auto second = letters_of(other, all_letters, "a residue");
  require(first.size() * second.size() <= max_cells, "the lengths' product is over {}", max_cells);
  require(open >= extend,
          "gap_open includes the gap's first position, so it cannot be under gap_extend");
  const bool nucleic = (first + second).find_first_not_of("ACGTUN") == std::string::npos;
  if (!scoring) scoring = nucleic || match || mismatch ? Scoring::Identity : Scoring::Blosum62;
  Scores scores{.open = open, .extend = extend};
  if (scoring == Scoring::Identity) {
    if (nucleic && (first + second).contains('T')) {
      for (auto* strand : {&first, &second}) std::ranges::replace(*strand, 'U', 'T');
    }
    for (const char letter : all_letters) {
      scores.pair[letter].fill(mismatch.value_or(-4));
      scores.pair[letter][letter] = match.value_or(5);
    }
  } else {
    require(!match && !mismatch, "match and mismatch go only with the identity matrix");
    const auto& tables = life_table("substitutions");
    const auto letters = text_at(tables, "/letters");
    require((first + second).find_first_not_of(letters) == std::string::npos,
            "{} has no scores for J, O or U; write X", name_of(*scoring));
    const auto* value = tables.at("matrices").at(name_of(*scoring)).as_array().begin();
    for (std::size_t row = 0; row < letters.size(); ++row) {
      for (const char letter : letters.substr(0, row + 1))
        scores.pair[letters[row]][letter] = scores.pair[letter][letters[row]] =
            (value++)->to_number<double>();
    }
  }
  return trace(first, second, fill(first, second, scores, mode), mode);
}

const Declare align_tool(
    align,
    {.name = "align_sequences",
     .discipline = "life",
     .stage = Stage::Analysis,
     .description =
         "One best pairwise alignment of DNA, RNA or protein sequences, with its score and "
         "identity "
         "over its length: global (Needleman-Wunsch), local (Smith-Waterman), or overlap (end gaps "
         "free and left off). A gap of n costs gap_open + (n − 1) gap_extend. The lengths' product "
         "may be 2e8.",
     .inputs =
         {{"first", "biosequence"},
          {"second", "biosequence"},
          {"mode", "choice", "", "", R"({"default": "global"})"},
          {"matrix", "choice", "",
           "Unless given, identity if all letters are of ACGTUN or match is given, else BLOSUM62."},
          {"match", "number", "", "For identity; 5 unless given.",
           R"({"minimum": 0, "maximum": 1000})"},
          {"mismatch", "number", "", "For identity; -4 unless given.",
           R"({"minimum": -1000, "maximum": 0})"},
          {"gap_open", "number", "", "", R"({"default": 10, "minimum": 0, "maximum": 1e6})"},
          {"gap_extend", "number", "", "", R"({"default": 0.5, "minimum": 0, "maximum": 1e6})"}},
     .outputs = {{"score", "number"},
                 {"identity", "fraction"},
                 {"identical", "count"},
                 {"gaps", "count"},
                 {"length", "count"},
                 {"first_span", "count[]"},
                 {"second_span", "count[]"},
                 {"first_aligned", "text"},
                 {"second_aligned", "text"}},
     .example =
         R"({"first": "HEAGAWGHEE", "second": "PAWHEAE", "mode": "local", "matrix": "BLOSUM50", "gap_open": 8, "gap_extend": 8})"});

}  // namespace
}  // namespace orrery::toolkits
