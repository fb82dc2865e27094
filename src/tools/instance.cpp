#include "tools/instance.hpp"

#include <set>

#include "base/hash.hpp"
#include "store/tool_results.hpp"
#include "tools/arguments.hpp"
#include "tools/contents.hpp"
#include "tools/pictures.hpp"
#include "tools/result_text.hpp"

namespace orrery {
namespace {

// A call that has really been made.
struct Outcome {
  ToolResult result;
  Blobs blobs;
  bool worth_keeping = true;  // not if the machine or the network failed
};

Outcome failure(std::string text, bool worth_keeping = true) {
  return {.result = {.is_error = true, .text = std::move(text)}, .worth_keeping = worth_keeping};
}

// A draw for each call, so that a resumed task's new worker goes on as the old one would have.
std::uint32_t seed_of_call(std::uint32_t seed, std::size_t position) {
  std::uint64_t bits = (std::uint64_t{seed} << 32 | position) + 0x9E3779B97F4A7C15U;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;  // SplitMix64
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return static_cast<std::uint32_t>(bits ^ bits >> 31);
}

// `path`, or "plot-2.png" if what `path` holds does not suit.
Path place_for(const Path& path, const auto& suits) {
  Path place = path;
  for (int copy = 2; exists(symlink_status(place)) && !suits(place); ++copy) {
    place.replace_filename(
        fmt::format("{}-{}{}", path.stem().string(), copy, path.extension().string()));
  }
  return place;
}

Path save_output(Path folder, const Path& path, std::string_view bytes) {
  for (const auto& part : path.parent_path()) {
    folder = place_for(folder / part, [](const Path& there) { return is_directory(there); });
  }
  create_directories(folder);
  Path place = place_for(folder / path.filename(), [&](const Path& there) {
    return is_regular_file(there) && file_size(there) == bytes.size() &&
           read_file(there, bytes.size()) == bytes;
  });
  if (!exists(place)) write_file(place, bytes);
  return place;
}

}  // namespace

struct Instance::Internals {
  Internals(Toolbox tools, Options given)
      : toolbox(std::move(tools)),
        contents(*toolbox.contents_),
        options(std::move(given)),
        files(contents.limits, options.store) {
    JsonArray start{toolbox.identity(), options.draw, options.seed};
    for (auto& [path, bytes] : options.files) {
      start.push_back(JsonArray{path, files.add(path, std::move(bytes)).hash});
    }
    history = dump_json(start);
  }

  Outcome run(std::string_view name, const Json& arguments) {
    const Tool* tool = toolbox.find(name);
    if (!tool) return failure(toolbox.unknown(name));
    const auto& origin = contents.origins[tool - contents.tools.data()];
    auto bound = bind_arguments(*tool, json_at(*origin.entry, "/inputSchema"), arguments,
                                {contents.tools, results});
    if (!bound) return failure(fmt::format("{} was not run: {}", tool->name, bound.error()));

    auto reply = send(origin, std::move(*bound));
    Outcome outcome;
    JsonArray content;
    if (reply) {
      content = array_at(*reply, "/content");
      outcome.result = read_result(*tool, std::move(*reply), reference_to(results.size()));
      if (outcome.result.is_error) outcome.result.text.insert(0, tool->name + " failed: ");
    } else {
      const auto& [kind, message] = reply.error();
      outcome = failure(tool->name + " " + clip_middle(message, max_result_bytes),
                        kind == mcp::Failure::Kind::Tool || kind == mcp::Failure::Kind::Refused);
    }
    // Only our own worker is believed when it says that a tool writes nothing.
    const bool read_only = contents.sources[origin.source].kind == Source::Kind::Native &&
                           flag_at(*origin.entry, "/annotations/readOnlyHint");
    if (!read_only) outcome.result.files = files.collect(outcome.blobs);
    const auto stem = fmt::format("picture-{}", results.size() + 1);
    keep_pictures(content, stem, files, outcome.result, outcome.blobs);
    show_files(outcome.result, outcome.blobs);
    if (outcome.result.text.empty()) outcome.result.text = "Done, with no output.";
    return outcome;
  }

  std::expected<Json, mcp::Failure> send(const Toolbox::Contents::Origin& origin,
                                         JsonObject arguments) {
    const Source& source = contents.sources[origin.source];
    auto client = clients.find(origin.source);
    if (client == clients.end()) {
      const Placement placement{[this]() -> const Workspace& { return files.workspace(); },
                                options.seed, options.stop};
      client = clients.emplace(origin.source, source.client(placement)).first;
    }
    const auto seed = source.kind == Source::Kind::Server
                          ? std::nullopt
                          : std::optional(seed_of_call(options.seed, results.size()));
    try {
      files.refresh();
      return client->second.call(*origin.entry, std::move(arguments), seed, contents.limits.time);
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::Stopped) throw;
      return std::unexpected(mcp::Failure{mcp::Failure::Kind::Unavailable,
                                          fmt::format("could not be started: {}", error.what())});
    }
  }

  // A key holds every earlier call and its result, so equal keys mean equal workspaces.
  ToolResult run_or_replay(Store& store, std::string_view name, const Json& arguments) {
    const auto arguments_text = dump_json(arguments);
    const Json draw =
        parse_json(options.draw).value_or(Json());  // It begins with the question's id.
    const auto key =
        tool_key_prefix(text_at(draw, "/0")) +
        sha256(fmt::format("{}\n{}\n{}", history, dump_json(Json(name)), arguments_text));
    const auto found = find_tool_result(store, key);
    if (const auto json = parse_json(found.value_or(""))) {
      ToolResult result = tool_result_from_json(*json);
      for (const auto& hash : array_at(*json, "/images")) {
        result.images.push_back(make_image(read_blob(store, as_text(hash)), "a stored picture"));
      }
      files.replay(result.files);
      history = sha256(key + *found);
      return result;
    }
    Outcome outcome = run(name, arguments);
    const auto stored = dump_json(to_json(outcome.result));
    std::vector<Blob> blobs;
    blobs.reserve(outcome.result.images.size() + outcome.blobs.size());
    for (const auto& image : outcome.result.images) {
      blobs.push_back({image->hash, image->media_type, image->bytes});
    }
    for (const auto& [hash, bytes] : outcome.blobs) {
      blobs.push_back({hash, "application/octet-stream", bytes});
    }
    if (outcome.worth_keeping) add_tool_result(store, {key, name, arguments_text, stored}, blobs);
    history = sha256(key + stored);
    return std::move(outcome.result);
  }

  const Toolbox toolbox;
  const Toolbox::Contents& contents;
  Options options;
  TaskFiles files;
  std::map<std::size_t, mcp::Client> clients;  // by source; they end before the workspace
  std::vector<PastResult> results;
  std::set<std::string> touched;
  std::string history;
};

Instance::Instance(Toolbox toolbox, Options options)
    : internals_(std::make_unique<Internals>(std::move(toolbox), std::move(options))) {}

Instance::~Instance() = default;

const Toolbox& Instance::toolbox() const { return internals_->toolbox; }

ToolResult Instance::call(std::string_view name, const Json& arguments) {
  auto& self = *internals_;
  ToolResult result = self.options.store ? self.run_or_replay(*self.options.store, name, arguments)
                                         : self.run(name, arguments).result;
  self.results.emplace_back(result.is_error ? nullptr : self.toolbox.find(name), result.value);
  for (const auto& file : result.files) self.touched.insert(file.path);
  return result;
}

void Instance::forget_results() {
  internals_->results.clear();
  if (internals_->options.store) internals_->history += '\n';
}

std::vector<Path> Instance::save_outputs(const Path& folder) {
  std::vector<Path> saved;
  std::string problem;
  for (const auto& path : internals_->touched) {
    const auto bytes = internals_->files.read(path);
    if (!bytes || is_empty_folder(path)) continue;
    try {
      saved.push_back(save_output(folder, path, *bytes));
    } catch (const std::runtime_error& error) {
      problem = fmt::format("cannot save {}: {}", path, error.what());
    }
  }
  if (!problem.empty())
    throw failed("{}; saved {} other files in {}", problem, saved.size(), folder.string());
  return saved;
}

}  // namespace orrery
