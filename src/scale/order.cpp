#include "scale/order.hpp"

#include <sys/prctl.h>

#include <csignal>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/json.hpp"

namespace orrery {

void Order::write() const {
  make_folder(folder);
  write_file(folder / "order.json", dump_json(JsonObject{{"version", ORRERY_VERSION},
                                                         {"shard", shard.number},
                                                         {"shards", shard.count},
                                                         {"run", run},
                                                         {"grant_nanos", grant.nanos}}));
}

void Order::write_receipt(const std::string& unfunded_call) const {
  write_file(folder / "receipt", unfunded_call);
}

std::optional<std::string> Order::read_receipt() const {
  if (!exists(folder / "receipt")) return std::nullopt;
  return read_text(folder / "receipt");
}

std::optional<Order> take_order() {
  const Path folder = environment_variable("ORRERY_RAY_ORDER");
  if (folder.empty()) return std::nullopt;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const Json json = parse_json(read_text(folder / "order.json")).value_or(Json());
  if (const auto version = text_at(json, "/version"); version != ORRERY_VERSION) {
    throw bad_input("this node has Orrery {}, and needs {}", ORRERY_VERSION, version);
  }
  return Order{folder,
               {integer_at(json, "/shard"), integer_at(json, "/shards")},
               std::string(text_at(json, "/run")),
               {integer_at(json, "/grant_nanos")}};
}

}  // namespace orrery
