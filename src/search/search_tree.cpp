#include "search/search_tree.hpp"

#include <zlib.h>

#include <ranges>

#include "base/error.hpp"
#include "store/trees.hpp"

namespace orrery {
namespace {

Json or_null(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

Json node_json(const Node& node, const NodeTurn& turn) {
  JsonObject json{{"parent", node.parent < 0 ? Json() : Json(node.parent)},
                  {"depth", node.depth},
                  {"times_drawn", node.times_drawn},
                  {"return", or_null(node.value)},
                  {"advantage", or_null(node.advantage)},
                  {"pruned", node.pruned},
                  {"by_rule", node.by_rule}};
  if (turn.outcome) {
    json["outcome"] = name_of(*turn.outcome);
    json["reward"] = or_null(node.consequence.reward);
  }
  json["steps"] = std::move(to_json(State{.steps = turn.steps}).at("steps"));
  return json;
}

SearchTree tree_from_json(const Json& json) {
  SearchTree tree{state_from_json(json).question, std::string(text_at(json, "/checkpoint"))};
  for (const Json& node : array_at(json, "/nodes")) {
    const auto outcome = from_name<Outcome>(text_at(node, "/outcome"));
    const auto parent = static_cast<int>(number_at(node, "/parent").value_or(-1));
    if (parent >= 0) tree.nodes.at(parent).children.push_back(static_cast<int>(tree.nodes.size()));
    tree.nodes.push_back({.parent = parent,
                          .depth = static_cast<int>(integer_at(node, "/depth")),
                          .times_drawn = static_cast<int>(integer_at(node, "/times_drawn")),
                          .by_rule = flag_at(node, "/by_rule"),
                          .consequence = {outcome.has_value(), number_at(node, "/reward"),
                                          outcome == Outcome::Correct},
                          .value = number_at(node, "/return"),
                          .pruned = flag_at(node, "/pruned"),
                          .advantage = number_at(node, "/advantage")});
    tree.turns.push_back({state_from_json(node).steps, outcome});
  }
  return tree;
}

// Branches repeat each other's replies, so a tree shrinks several times over.
PackedTree pack(const std::string& text) {
  uLongf size = compressBound(text.size());
  PackedTree packed{std::ssize(text), std::string(size, '\0')};
  if (compress2(reinterpret_cast<Bytef*>(packed.bytes.data()), &size,
                reinterpret_cast<const Bytef*>(text.data()), text.size(), 3) != Z_OK) {
    throw failed("there is no memory to compress a tree");
  }
  packed.bytes.resize(size);
  return packed;
}

std::string unpack(const PackedTree& packed) {
  std::string text(packed.size, '\0');
  uLongf size = text.size();
  if (uncompress(reinterpret_cast<Bytef*>(text.data()), &size,
                 reinterpret_cast<const Bytef*>(packed.bytes.data()),
                 packed.bytes.size()) != Z_OK) {
    throw failed("a tree in the store is damaged; --fresh starts anew");
  }
  return text;
}

}  // namespace

// Node by node, since a whole tree as a Json takes several times the memory of its text.
std::string json_text(const SearchTree& tree) {
  auto text =
      fmt::format(R"({{"format":{},"checkpoint":{},"question":{},"nodes":[)", search_format_version,
                  dump_json(Json(tree.checkpoint)), dump_json(to_json(tree.question)));
  for (std::size_t i = 0; i < tree.nodes.size(); ++i) {
    if (i > 0) text += ',';
    text += dump_json(node_json(tree.nodes[i], tree.turns[i]));
  }
  text += "]}";
  return text;
}

Json to_json(const SearchTree& tree) { return parse_json(json_text(tree)).value(); }

void save_tree(Store& store, std::string_view run, const EpisodeRow& row, const SearchTree& tree) {
  put_packed_tree(store, run, row.position, pack(json_text(tree)));
  save_episode(store, run, row);
}

std::optional<SearchTree> load_tree(Store& store, std::string_view run, const EpisodeRow& row) {
  return find_packed_tree(store, run, row.position).transform([](const PackedTree& packed) {
    return tree_from_json(parse_json(unpack(packed)).value());
  });
}

void for_each_tree(Store& store, std::string_view run,
                   const std::function<void(const SearchTree&)>& visit, std::size_t questions) {
  for (const auto& row : list_episodes(store, run) | std::views::take(questions)) {
    if (!is_open(row.outcome)) visit(load_tree(store, run, row).value());
  }
}

// A recorded model has one reply to a question, and it is not in the journal.
std::string purchase_of(const Call& call) { return call.key.empty() ? call.model : call.key; }

}  // namespace orrery
