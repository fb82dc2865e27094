#pragma once

#include <string>
#include <string_view>

#include "toolkits/declare.hpp"

namespace orrery::toolkits {

inline constexpr std::string_view bases_help = "5' to 3', as letters or one FASTA record.";

// The file data/life/NAME.json.
const Json& life_table(std::string_view name);

// Capital letters from a sequence as people paste it: with a FASTA header, blanks, line numbers,
// or 5'- and -3'. Anything else that is not in `alphabet` is bad input, with its place.
std::string letters_of(std::string_view text, std::string_view alphabet, std::string_view kind);
// IUPAC codes, with T for U.
std::string bases_of(std::string_view text);
inline bool is_rna(std::string_view text) {
  if (const auto header = text.find('>'); header != text.npos)
    text.remove_prefix(std::min(text.find('\n', header), text.size()));
  return (text.contains('U') || text.contains('u')) && !text.contains('T') && !text.contains('t');
}
// Bad input if `bases` has a code for more than one base.
void require_definite(std::string_view bases);

// A bit for each of T, C, A and G that a code may stand for.
unsigned base_set(char code);
std::string reverse_complement(std::string_view bases);

}  // namespace orrery::toolkits
