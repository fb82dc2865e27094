#include "tools/toolbox.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "tools/contents.hpp"
#include "tools/listing.hpp"
#include "tools/types.hpp"
#include "units/scan.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_name_bytes = 64;
constexpr std::size_t digest_digits = 8;

std::string with_plain_characters(std::string name) {
  const auto odd = [](char c) { return !scan::is_alphanumeric(c) && c != '_' && c != '-'; };
  std::ranges::replace_if(name, odd, '_');
  // Gemini wants a letter or an underscore first.
  return scan::is_letter(scan::peek(name)) || name.starts_with('_') ? name : "_" + name;
}

// Names that are fit as they are go first, so that no alias can take one.
void assign_names(Toolbox::Contents& contents) {
  const auto claim = [&](const std::string& name, std::size_t index) {
    return name.size() <= max_name_bytes && contents.index_by_name.emplace(name, index).second;
  };
  std::vector<std::size_t> unnamed;
  for (std::size_t index = 0; index < contents.tools.size(); ++index) {
    const auto& name = contents.tools[index].name;
    if (name != with_plain_characters(name) || !claim(name, index)) unnamed.push_back(index);
  }
  for (const auto index : unnamed) {
    auto& name = contents.tools[index].name;
    const auto& source = contents.sources[contents.origins[index].source];
    const auto plain = with_plain_characters(name);
    auto alias = plain;
    if (contents.index_by_name.contains(alias)) {
      alias = with_plain_characters(fmt::format("{}_{}", source.name, name));
    }
    while (!claim(alias, index)) {
      const auto digest = sha256(name + alias).substr(0, digest_digits);
      alias = fmt::format("{}_{}", plain.substr(0, max_name_bytes - digest_digits - 1), digest);
    }
    contents.index_by_name.emplace(std::exchange(name, alias), index);
  }
}

void check_units(const Tool& tool, const Source& source) {
  for (const auto* ports : {&tool.inputs, &tool.outputs}) {
    for (const auto& [name, type, unit] : *ports) {
      if (suits_type(unit, type)) continue;
      throw bad_input("{} of {} in {}: {} is not a unit of {}", name, tool.name, source.name, unit,
                      type);
    }
  }
}

}  // namespace

Toolbox::Toolbox() {
  static const auto nothing = std::make_shared<const Contents>();
  contents_ = nothing;
}

Toolbox::Toolbox(const ToolSources& sources, const std::stop_token& stop) {
  const ToolConfiguration configuration(sources);
  const auto contents = std::make_shared<Contents>();
  contents->limits = configuration.limits;
  contents->sources = open_sources(configuration, sources.built_in, stop);
  // Limits and grants change results too.
  Sha256 identity;
  identity.add(dump_json(sources.configuration.value));
  for (std::size_t index = 0; index < contents->sources.size(); ++index) {
    const Source& source = contents->sources[index];
    if (!source.refusal.empty()) {
      if (!sources.on_broken) {
        throw bad_input("the toolkit {} gave no tools: it {}", source.name, source.refusal);
      }
      sources.on_broken(source.name, source.refusal);
    }
    identity.add(fmt::format("\n{}\n{}", source.name, source.identity));
    for (const auto& entry : source.listing) {
      if (text_at(entry, "/name").empty()) continue;
      contents->tools.push_back(from_listing(entry));
      // The build and the tests check our own, so that a start need not read the types.
      if (!source.is_ours) check_units(contents->tools.back(), source);
      if (sources.describe) sources.describe(contents->tools.back());
      contents->origins.push_back({index, &entry});
    }
  }
  assign_names(*contents);
  if (!contents->tools.empty()) contents->identity = identity.finish();
  contents_ = contents;
}

const std::vector<Tool>& Toolbox::tools() const { return contents_->tools; }

std::vector<const Tool*> Toolbox::users_tools() const {
  std::vector<const Tool*> own;
  for (const auto& [tool, origin] : std::views::zip(contents_->tools, contents_->origins)) {
    if (!contents_->sources[origin.source].is_ours) own.push_back(&tool);
  }
  return own;
}

const Tool* Toolbox::find(std::string_view name) const {
  const auto found = contents_->index_by_name.find(name);
  return found == contents_->index_by_name.end() ? nullptr : &contents_->tools[found->second];
}

std::string Toolbox::unknown(std::string_view name) const {
  if (std::ranges::contains(lookup_tools, name)) {
    return fmt::format(
        "{} uses the network, so it is off until the user gives --allow-lookups or sets "
        "lookups = true under [tools]",
        name);
  }
  const auto asked = clip(name, 100);
  std::vector<std::string> names;
  for (const auto& tool : tools()) names.push_back(tool.name);
  auto hint = did_you_mean(asked, names);
  if (hint.empty()) {
    for (const Tool* tool : search(asked, 3)) {
      hint += (hint.empty() ? "; the nearest are: " : ", ") + tool->name;
    }
  }
  return fmt::format("there is no tool \"{}\"{}", asked, hint);
}

std::vector<const Tool*> Toolbox::search(std::string_view query, std::size_t count) const {
  std::call_once(contents_->indexed, [&] { contents_->index.emplace(tools()); });
  std::vector<const Tool*> found;
  for (const auto index : contents_->index->search(query, count)) found.push_back(&tools()[index]);
  return found;
}

const std::string& Toolbox::identity() const { return contents_->identity; }

}  // namespace orrery
