#include "cli/forge_spread.hpp"

#include "base/hash.hpp"

namespace orrery {
namespace {

using namespace forge;

constexpr auto shards_under_way = ".shards";

// Each stage has its own gateway, whose budget then knows what the last one's workers spent.
auto with_gateway(Forging& forging, const auto& stage) {
  if (!forging.open_gateway) return stage();
  Gateway gateway = forging.open_gateway();
  forging.set.gateway = &gateway;
  return stage();
}

// Returns the folder of the shards. Those that an earlier invocation left there are not made again.
Path forge_on_ray(const Forging& forging, const Spread& spread, const JsonObject& settings) {
  const auto name = sha256(dump_json(settings)).substr(0, 12);
  const auto folder = [&](std::int64_t count) {
    return forging.out / shards_under_way / fmt::format("{}-{}", name, count);
  };
  const auto file = [&](Shard shard) { return folder(shard.count) / file_name(shard); };
  const auto collect = [&](const Order& order) {
    const Path made = order.output() / file_name(order.shard);
    make_folder(folder(order.shard.count));
    write_file(file(order.shard), read_file(made, file_size(made)));
  };
  make_folder(forging.out);
  return folder(spread.lead({.stops = forging.stops,
                             .size = static_cast<std::int64_t>(forging.set.count),
                             .is_open = [&](Shard shard) { return !exists(file(shard)); },
                             .collect = collect}));
}

}  // namespace

JsonObject forge_part(Forging forging, const Spread& spread) {
  auto& [out, folders, set, repertoire, prompts, workers, stops, open_gateway] = forging;
  if (spread.order()) out = spread.order()->output();
  if (const auto shard = spread.part()) {
    return with_gateway(forging, [&] {
      JsonObject summary{{"shard", format_as(*shard)}};
      spread.account_for(
          [&] { summary["drafts"] = forge_shard(out, *shard, set, repertoire, prompts, workers); });
      return summary;
    });
  }
  const auto settings = settings_of(set, repertoire, prompts);
  if (spread.leads()) {
    folders = {with_gateway(forging, [&] { return forge_on_ray(forging, spread, settings); })};
  }
  std::optional<ShardReader> shards;
  if (!folders.empty()) shards.emplace(folders, settings);
  auto summary = with_gateway(forging, [&] {
    return forge_set(out, set, repertoire, prompts, workers, shards ? &*shards : nullptr);
  });
  if (spread.leads()) remove_all(out / shards_under_way);
  return summary;
}

}  // namespace orrery
