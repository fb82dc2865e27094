#include <charconv>

#include "base/environment.hpp"
#include "base/http.hpp"
#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "units/scan.hpp"

namespace orrery::toolkits {
namespace {

constexpr std::size_t max_query_bytes = 2000;
constexpr std::size_t max_other_matches = 20;

std::string base_url(const std::string& variable) {
  auto url = environment_variable(variable);
  require(!url.empty(), "look-ups are off");
  return url;
}

// The reply if it is 200, 400 or 404, which would be the same again. Anything else is thrown as
// stopped(), so that the call is repeated and its failure is not stored.
HttpResponse ask(std::string_view service, HttpRequest request) {
  request.timeout_seconds = 20;
  auto response = send_http(request, {});
  if (!response) throw stopped("no answer from {}: {}", service, response.error().message);
  const int status = response->status;
  if (status == 429 || status == 503) throw stopped("{} is busy (HTTP {})", service, status);
  if (status != 200 && status != 400 && status != 404)
    throw stopped("{} answered with HTTP {}", service, status);
  return std::move(*response);
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += scan::is_alphanumeric(c) ? std::string(1, c)
                                        : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

enum class Identifier { Name, Cid, Smiles, Inchi, InchiKey };
constexpr auto names(Identifier) {
  return std::array{"name", "cid", "smiles", "inchi", "inchikey"};
}

using Text = std::optional<std::string>;

std::tuple<int, Text, Text, Text, Text, Text, Given, Given, std::vector<int>> pubchem(
    const std::string& query, Identifier by) {
  require(!trim(query).empty() && query.size() <= max_query_bytes,
          "the query must have 1 to {} characters", max_query_bytes);
  // As a form, since a path cannot hold the slashes of a SMILES or an InChI.
  HttpRequest request{.url = fmt::format("{}/compound/{}/property/Title,IUPACName,SMILES,InChIKey,"
                                         "MolecularFormula,MolecularWeight,XLogP/JSON",
                                         base_url("ORRERY_PUBCHEM_URL"), name_of(by)),
                      .headers = {"Content-Type: application/x-www-form-urlencoded"}};
  request.body.append(fmt::format("{}={}", name_of(by), percent_encoded(trim(query))));
  const auto response = ask("PubChem", std::move(request));
  const Json reply = parse_json(response.body).value_or(Json());
  const auto& matches = array_at(reply, "/PropertyTable/Properties");
  if (matches.empty() && !json_at(reply, "/Fault").is_object())
    throw stopped("the reply is not PubChem's (HTTP {})", response.status);
  require(response.status != 400, "PubChem refused the {}: {}", name_of(by),
          clip(text_at(reply, "/Fault/Message"), 300));
  // A sound structure that PubChem lacks has CID 0, and an unused CID has no properties.
  const Json& first = json_at(reply, "/PropertyTable/Properties/0");
  require(integer_at(first, "/CID") > 0 && !text_at(first, "/MolecularFormula").empty(),
          "PubChem has no compound with the {} \"{}\"", name_of(by), clip(query, 200));

  const auto text = [&](std::string_view key) {
    return text_at(first, key).empty() ? Text() : std::string(text_at(first, key));
  };
  const auto cid = [](const Json& match) { return static_cast<int>(integer_at(match, "/CID")); };
  const auto weight = as_text(json_at(first, "/MolecularWeight"));
  double mass = 0;
  std::from_chars(weight.data(), weight.data() + weight.size(), mass);
  std::vector<int> others;
  for (std::size_t index = 1; index < matches.size() && index <= max_other_matches; ++index)
    others.push_back(cid(matches[index]));
  return {cid(first),
          text("/Title"),
          text("/IUPACName"),
          text("/SMILES"),
          text("/InChIKey"),
          text("/MolecularFormula"),
          mass > 0 ? Given(mass) : Given(),
          number_at(first, "/XLogP"),
          others};
}

const Declare pubchem_tool(
    pubchem,
    {.name = "pubchem_lookup",
     .discipline = "chemistry",
     .stage = Stage::Query,
     .description = "Looks a compound up in the PubChem database, online, by name, CAS number or "
                    "structure: its SMILES, formula and molar mass. If several match, it gives the "
                    "first and the others' CIDs.",
     .inputs = {{"query", "compound_name"},
                {"by", "choice", "", "What the query is; a CAS number is a name.",
                 R"({"default": "name"})"}},
     .outputs = {{"cid", "count"},
                 {"title", "compound_name"},
                 {"iupac_name", "compound_name"},
                 {"smiles", "smiles"},
                 {"inchikey", "text"},
                 {"formula", "chemical_formula"},
                 {"molar_mass", "molar_mass", "g/mol"},
                 {"xlogp", "number"},
                 {"other_cids", "count[]"}},
     .example = R"({"query": "caffeine"})"});

std::string pdb_entry(const std::string& given) {
  const auto id = lower(trim(given));
  const bool extended = id.starts_with("pdb_");
  const auto code = std::string_view(id).substr(extended ? 4 : 0);
  require(code.size() == (extended ? 8 : 4) && std::ranges::all_of(code, scan::is_alphanumeric),
          "\"{}\" is not a PDB ID such as 1CRN or pdb_00001crn", clip(given, 80));
  const auto file = id + ".cif";
  const auto response = ask("the PDB", {.url = base_url("ORRERY_PDB_URL") + "/" + file});
  require(response.status == 200, "the PDB has no entry {}", id);
  if (!response.body.starts_with("data_")) throw stopped("the PDB's reply is not an mmCIF file");
  require(!exists(Path(file)) || read_file(file, std::size_t{1} << 30) == response.body,
          "the workspace has a different {} already", file);
  write_file(file, response.body);
  return file;
}

const Declare pdb_tool(
    pdb_entry,
    {.name = "pdb_fetch",
     .discipline = "life",
     .stage = Stage::Query,
     .description =
         "Downloads a protein or nucleic acid structure from the Protein Data Bank (RCSB "
         "PDB) into the workspace, as an mmCIF file of up to 64 MiB.",
     .inputs = {{"id", "pdb_id"}},
     .outputs = {{"structure", "macromolecule"}},
     .example = R"({"id": "1CRN"})",
     .writes_files = true});

}  // namespace
}  // namespace orrery::toolkits
