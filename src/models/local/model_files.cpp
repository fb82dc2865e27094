#include "models/local/model_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/console.hpp"
#include "base/environment.hpp"
#include "base/hub.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "models/local/adapter.hpp"
#include "models/local/conversion.hpp"
#include "models/local/gguf_choice.hpp"
#include "models/local/model_cache.hpp"

namespace orrery {
namespace {

// A hub id or a path, and what follows its colon.
struct Source {
  std::string name;
  std::string quantisation;
};

bool is_there(const Path& path) {
  std::error_code error;
  return exists(path, error);
}

Source parse_source(std::string model) {
  if (model.starts_with("~/")) model.replace(0, 1, environment_variable("HOME"));
  const auto colon = model.rfind(':');
  if (colon == std::string::npos || is_there(model)) return {model};
  return {model.substr(0, colon), model.substr(colon + 1)};
}

std::vector<std::string> files_in(const Path& folder) {
  std::error_code error;
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (const std::string name = entry.path().filename(); !name.starts_with('.')) {
      files.push_back(name);
    }
  }
  if (error) throw bad_input("cannot read {}: {}", folder.string(), error.message());
  return files;
}

ModelFiles located(const GgufChoice& choice, const Path& folder) {
  ModelFiles files;
  for (const auto& file : choice.weights) files.weights.push_back(folder / file);
  if (!choice.projector.empty()) files.projector = folder / choice.projector;
  return files;
}

Json to_record(const ModelFiles& files) {
  JsonObject sizes;
  for (const auto& path : files.all()) sizes[path.string()] = file_size(path);
  return JsonObject{{"sizes", sizes}, {"projector", files.projector.string()}};
}

ModelFiles from_record(const Json& record) {
  ModelFiles files{.projector = text_at(record, "/projector")};
  for (const auto& [path, size] : object_at(record, "/sizes")) {
    if (path != files.projector.native()) files.weights.emplace_back(std::string(path));
  }
  return files;
}

bool files_are_intact(const Json& record) {
  const auto& sizes = object_at(record, "/sizes");
  return !sizes.empty() && std::ranges::all_of(sizes, [](const auto& file) {
    std::error_code error;
    return file.value() == Json(file_size(Path(std::string(file.key())), error));
  });
}

bool has_safetensors(const std::vector<std::string>& files) {
  return std::ranges::contains(files, Checkpoint::whole_weights) ||
         std::ranges::contains(files, Checkpoint::shard_index);
}

Error no_model(const Source& source) {
  return bad_input("{} holds no model: it has neither a .gguf file nor {}", source.name,
                   Checkpoint::whole_weights);
}

Precision precision_for(const Source& source) {
  if (source.quantisation.empty()) return Precision::Q8;
  for (const auto* name : names(Precision{})) {
    if (lower(name) == lower(source.quantisation)) return from_name<Precision>(name).value();
  }
  throw bad_input("{} can be converted to {}, but not to {}; for that, use a GGUF version of it",
                  source.name, fmt::join(names(Precision{}), ", "), source.quantisation);
}

ModelFiles converted(const Checkpoint& checkpoint, Precision precision,
                     const std::stop_token& stop) {
  std::vector<Path> inputs(Checkpoint::descriptions.begin(), Checkpoint::descriptions.end());
  inputs.append_range(checkpoint.weight_files());
  for (Path& file : inputs) file = checkpoint.folder() / file;
  const auto stamp = fmt::format("{} {}", conversion_version, stamp_of(inputs));
  const auto label =
      fmt::format("{}-{}", Path(checkpoint.name()).filename().string(), name_of(precision));
  const Path entry = cache_entry(label, (checkpoint.folder() / name_of(precision)).string());
  const auto is_current = [&](const Json& record) {
    return text_at(record, "/stamp") == stamp && files_are_intact(record);
  };
  const auto convert = [&] {
    notice(fmt::format("converting {} to GGUF at {}", checkpoint.name(), name_of(precision)));
    const Path target = entry.string() + ".gguf";
    convert_to_gguf(checkpoint, precision, target, stop);
    Json record = to_record({{target}});
    record.get_object()["stamp"] = stamp;
    return record;
  };
  return from_record(remembered(entry, is_current, convert, stop));
}

ModelFiles from_file(const Source& source) {
  const Path path = std::filesystem::absolute(source.name);
  const std::string name = path.filename();
  if (!is_gguf_weights(name) || !source.quantisation.empty()) {
    throw bad_input(
        "{} is not a model's .gguf file; give one, with no colon after it, or the "
        "folder that holds the model",
        source.name);
  }
  const Path folder = canonical(path.parent_path());
  return located(gguf_of_file(files_in(folder), name), folder);
}

ModelFiles from_adapter(const Path& folder, const std::string& quantisation,
                        const std::stop_token& stop) {
  std::string base = adapter_base(folder);
  const Source adapted = parse_source(base);
  if (!adapter_folder(base).empty() || !(is_there(adapted.name) || is_hub_id(adapted.name))) {
    throw bad_input("{} adapts the model {}, which is no longer there", folder.string(), base);
  }
  if (!quantisation.empty()) base = adapted.name + ':' + quantisation;
  ModelFiles files = find_model_files(base, stop);
  files.adapter = folder / gguf_adapter;
  return files;
}

ModelFiles from_folder(const Source& source, const std::stop_token& stop) {
  const Path folder = std::filesystem::canonical(source.name);
  const auto files = files_in(folder);
  if (is_there(folder / gguf_adapter)) return from_adapter(folder, source.quantisation, stop);
  // A GGUF file beside them may be left from before they were last trained.
  if (has_safetensors(files)) return converted({folder, folder}, precision_for(source), stop);
  if (std::ranges::none_of(files, is_gguf_weights)) throw no_model(source);
  return located(choose_gguf(files, source.quantisation, source.name), folder);
}

ModelFiles download(const Source& source, const std::stop_token& stop) {
  const HubRepository repository(HubKind::Model, source.name, stop);
  const auto files = repository.files();
  if (std::ranges::any_of(files, is_gguf_weights)) {
    const auto choice = choose_gguf(files, source.quantisation, source.name);
    auto needed = choice.weights;
    if (!choice.projector.empty()) needed.push_back(choice.projector);
    return located(choice, repository.download(needed));
  }
  if (!has_safetensors(files)) throw no_model(source);
  const Precision precision = precision_for(source);
  std::vector<std::string> needed(Checkpoint::descriptions.begin(), Checkpoint::descriptions.end());
  const Checkpoint described(repository.download(needed), source.name);
  check_convertible(described);
  needed.append_range(described.weight_files());
  return converted({repository.download(needed), source.name}, precision, stop);
}

ModelFiles from_hub(const Source& source, const std::stop_token& stop) {
  const auto key =
      fmt::format("{}:{} {}", source.name, lower(source.quantisation), conversion_version);
  const auto make = [&] { return to_record(download(source, stop)); };
  return from_record(remembered(cache_entry(source.name, key), files_are_intact, make, stop));
}

}  // namespace

std::vector<Path> ModelFiles::all() const {
  auto files = weights;
  if (!projector.empty()) files.push_back(projector);
  if (!adapter.empty()) files.push_back(adapter);
  return files;
}

ModelFiles find_model_files(const std::string& model, const std::stop_token& stop) {
  const Source source = parse_source(model);
  if (is_there(source.name)) {
    return std::filesystem::is_directory(source.name) ? from_folder(source, stop)
                                                      : from_file(source);
  }
  if (is_hub_id(source.name) && !source.name.ends_with(".gguf")) return from_hub(source, stop);
  throw bad_input(
      "there is no file or folder \"{}\", and it is no hub id of the form OWNER/NAME. "
      "An absolute path keeps its own slash: local//path/to/model",
      source.name);
}

Path adapter_folder(const std::string& model) {
  const Path folder = parse_source(model).name;
  return is_there(folder / gguf_adapter) ? canonical(folder) : Path();
}

std::string absolute_model(const std::string& model) {
  const Source source = parse_source(model);
  if (!is_there(source.name)) return model;
  const std::string path = std::filesystem::absolute(source.name).lexically_normal();
  return source.quantisation.empty() ? path : path + ':' + source.quantisation;
}

Checkpoint find_checkpoint(const std::string& model, const std::stop_token& stop) {
  const std::string name = parse_source(model).name;
  const auto require_safetensors = [&](const std::vector<std::string>& files) {
    if (has_safetensors(files)) return;
    throw bad_input(
        "training needs a model's safetensors, and \"{}\" has none; give their hub id "
        "or folder with --weights",
        name);
  };
  if (is_there(name) || !is_hub_id(name)) {
    require_safetensors(std::filesystem::is_directory(name) ? files_in(name)
                                                            : std::vector<std::string>());
    const Path folder = std::filesystem::canonical(name);
    return {folder, folder};
  }
  const auto download_all = [&] {
    const HubRepository repository(HubKind::Model, name, stop);
    require_safetensors(repository.files());
    std::vector<std::string> needed(Checkpoint::descriptions.begin(),
                                    Checkpoint::descriptions.end());
    needed.emplace_back("preprocessor_config.json");
    const Checkpoint described(repository.download(needed), name);
    needed.append_range(described.weight_files());
    const Path folder = repository.download(needed);
    ModelFiles files;
    for (const auto& file : described.weight_files()) files.weights.push_back(folder / file);
    return to_record(files);
  };
  const Json record =
      remembered(cache_entry(name, name + " safetensors"), files_are_intact, download_all, stop);
  return {from_record(record).weights.front().parent_path(), name};
}

}  // namespace orrery
