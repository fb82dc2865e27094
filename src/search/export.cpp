#include "search/export.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "search/samples.hpp"
#include "store/requests.hpp"

namespace orrery {
namespace {

// Enough for a policy that is no language model to learn from.
JsonObject summary_of(const Step& step) {
  if (const Delegate* delegate = step.delegation()) {
    return {{"action", "delegate_task"},
            {"model", delegate->model},
            {"instruction", delegate->instruction},
            {"answer", step.finding.answer}};
  }
  if (const CallTool* call = step.tool_call()) {
    return {{"action", "call_tool"},
            {"tool", call->tool},
            {"arguments", call->arguments},
            {"answer", step.finding.answer}};
  }
  return {{"action", "submit"}, {"answer", std::get<Submit>(step.action.what).answer}};
}

JsonArray steps_of(const SearchTree& tree, const std::vector<int>& nodes) {
  JsonArray steps;
  for (const int node : nodes) {
    for (const Step& step : tree.turns[node].steps) steps.push_back(summary_of(step));
  }
  return steps;
}

struct Exporter {
  Store& store;
  const Run& run;
  ExportFormat format;
  const Path& out;

  Json line(const SearchTree& tree, const Sample& sample) const {
    JsonObject json{{"format", search_format_version},
                    {"run", run.id},
                    {"id", tree.question.id},
                    {"node", sample.node},
                    {"parent", sample.group},
                    {"group", fmt::format("{}/{}/{}", run.id, tree.question.id, sample.group)},
                    {"return", sample.value},
                    {"advantage", sample.advantage},
                    {"checkpoint", tree.checkpoint}};
    if (format != ExportFormat::JsonLines) {
      add_conversation(json, sample);
      return json;
    }
    json["history"] = steps_of(tree, path_to(tree.nodes, sample.group));
    json["actions"] = steps_of(tree, {sample.node});
    if (sample.call) {
      json["request"] = read_request(store, sample.call->key);
      json["reply"] = to_json(sample.call->reply.value());
    }
    return json;
  }

  std::string save_figure(const ImageData& image) const {
    if (out.empty()) throw bad_input("these samples have figures, which need --out FILE");
    const Path folder = absolute(out).replace_extension().concat("-images");
    const Path file = folder / (image.hash + (image.media_type == "image/png" ? ".png" : ".jpg"));
    make_folder(folder);
    if (!exists(file)) write_file(file, image.bytes);
    return file;
  }

  // ms-swift marks a figure's place with a tag, which text must then not hold. TRL lists the parts.
  Json content_of(const Message& message, bool as_parts, JsonArray& images) const {
    std::string text;
    JsonArray parts;
    bool follows_text = false;
    for (const Part& part : message.parts) {
      if (part.image) {
        images.emplace_back(save_figure(*part.image));
        text += "<image>";
        parts.push_back(JsonObject{{"type", "image"}, {"text", nullptr}});
      } else {
        const auto paragraph = (follows_text ? "\n\n" : "") + part.text;
        text += format == ExportFormat::Swift ? replace_all(paragraph, "<image>", "<image >")
                                              : paragraph;
        parts.push_back(JsonObject{{"type", "text"}, {"text", paragraph}});
      }
      follows_text = !part.image;
    }
    return as_parts ? Json(std::move(parts)) : Json(text);
  }

  void add_conversation(JsonObject& json, const Sample& sample) const {
    if (!sample.call) {
      throw bad_input(
          "no language model sampled run {}, so it has no prompts for {}; export it as "
          "jsonl, or search with --orchestrator",
          run.id, name_of(format));
    }
    Request request = request_of(store, *sample.call);
    if (!request.tools.empty()) {
      throw bad_input(
          "run {} holds function calls; export it as jsonl, or search with --text-tools", run.id);
    }
    request.messages.push_back({Role::Assistant, {{sample.call->reply.value().text}}});
    JsonArray messages, images;
    for (const Message& message : request.messages) {
      messages.push_back(JsonObject{{"role", name_of(message.role)},
                                    {"content", content_of(message, lists_parts, images)}});
    }
    if (format == ExportFormat::Trl) {
      json["completion"].emplace_array().push_back(std::move(messages.back()));
      messages.pop_back();
    }
    json[format == ExportFormat::Trl ? "prompt" : "messages"] = std::move(messages);
    if (format == ExportFormat::Swift || lists_parts) json["images"] = std::move(images);
  }

  // A column has one type throughout a file, so one figure makes every content a list.
  bool lists_parts = format == ExportFormat::Trl && run_shows_figures();

  bool run_shows_figures() const {
    bool found = false;
    for_each_tree(store, run.id, [&](const SearchTree& tree) {
      for (const Sample& sample : samples_of(tree)) {
        if (found || !sample.call) return;
        for (const Message& message : request_of(store, *sample.call).messages) {
          found |=
              std::ranges::any_of(message.parts, [](const Part& part) { return !!part.image; });
        }
      }
    });
    return found;
  }
};

}  // namespace

void export_search(Store& store, const Run& run, ExportFormat format, const Path& out,
                   std::size_t questions) {
  if (format != ExportFormat::JsonLines && !is_for_search(format)) {
    throw bad_input("a search is exported as jsonl, swift, trl or trees, not as {}",
                    name_of(format));
  }
  std::optional<FileWriter> file;
  if (!out.empty()) file.emplace(out);
  const Exporter exporter{store, run, format, out};
  const auto write_tree = [&](const SearchTree& tree) {
    std::string lines;
    if (format == ExportFormat::Trees) {
      lines = json_text(tree) + '\n';
    } else {
      for (const Sample& sample : samples_of(tree))
        lines += dump_json(exporter.line(tree, sample)) + '\n';
    }
    file ? file->write(lines) : write_all(STDOUT_FILENO, lines, "standard output");
  };
  for_each_tree(store, run.id, write_tree, questions);
  if (file) file->finish();
}

}  // namespace orrery
