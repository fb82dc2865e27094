#include "tensors/safetensors.hpp"

#include <ATen/ops/aminmax.h>
#include <ATen/ops/empty.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include "plan/tensor_header.hpp"

namespace orrery::trainer {
namespace {

constexpr std::array stored_types{at::kFloat, at::kHalf, at::kBFloat16};

const char* type_name(at::ScalarType type) {
  return type == at::kFloat ? "F32" : type == at::kHalf ? "F16" : "BF16";
}

}  // namespace

TensorFiles::TensorFiles(const Path& file) : path_(file) { add(file); }

TensorFiles TensorFiles::of_model(const Path& folder) {
  const auto whole = folder / "model.safetensors", index = folder / "model.safetensors.index.json";
  if (exists(whole) || !exists(index)) return TensorFiles(whole);
  const auto places = Fields(index).object("weight_map");
  std::set<std::string> shards;
  for (const auto& [name, shard] : places.members()) shards.insert(places.text(name));
  TensorFiles files;
  files.path_ = folder;
  for (const auto& shard : shards) files.add(folder / shard);
  return files;
}

void TensorFiles::add(const Path& path) {
  const auto file = std::make_shared<const File>(path, "r");
  auto header = read_tensor_header(*file);
  metadata_ = std::move(header.metadata);
  for (auto& [name, place] : header.places) {
    entries_[name] = {file, place.offset, std::move(place.shape), stored_types[place.type]};
  }
}

std::vector<std::string> TensorFiles::names() const {
  std::vector<std::string> all;
  all.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) all.push_back(name);
  return all;
}

Tensor TensorFiles::read(const std::string& name) const {
  if (!contains(name)) throw refuse("{} lacks the tensor {}", path_.string(), name);
  const auto& entry = entries_.at(name);
  auto tensor = at::empty(entry.shape, entry.type);
  entry.file->read(entry.offset, tensor.data_ptr(), static_cast<std::int64_t>(tensor.nbytes()));
  if (tensor.numel() == 0) return tensor;
  if (const auto [least, most] = at::aminmax(tensor);
      !std::isfinite(least.item<double>() + most.item<double>())) {
    throw refuse("{} is damaged: {} holds values that are not finite", entry.file->path().string(),
                 name);
  }
  return tensor;
}

Tensor TensorFiles::read(const std::string& name, at::IntArrayRef shape) const {
  auto tensor = read(name);
  if (tensor.sizes() == shape) return tensor;
  throw refuse("{}: {} has the shape [{}], but the configuration calls for [{}]", path_.string(),
               name, fmt::join(tensor.sizes(), ", "), fmt::join(shape, ", "));
}

void write_tensors(const Path& path, const NamedTensors& tensors, Json::Object metadata) {
  metadata.emplace_back("format", "pt");
  Json::Object header{{"__metadata__", std::move(metadata)}};
  std::size_t end = 0;
  for (const auto& [name, tensor] : tensors) {
    const auto begin = std::exchange(end, end + tensor.nbytes());
    const Json::Array shape(tensor.sizes().begin(), tensor.sizes().end());
    header.emplace_back(name, Json::Object{{"dtype", type_name(tensor.scalar_type())},
                                           {"shape", shape},
                                           {"data_offsets", Json::Array{begin, end}}});
  }
  auto text = Json(std::move(header)).dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const std::uint64_t header_bytes = text.size();

  auto draft = draft_of(path);
  draft.write({reinterpret_cast<const char*>(&header_bytes), sizeof header_bytes});
  draft.write(text);
  for (const auto& [name, tensor] : tensors) {
    const auto values = tensor.cpu().contiguous();
    draft.write({static_cast<const char*>(values.const_data_ptr()), values.nbytes()});
  }
  draft.replace(path);
}

}  // namespace orrery::trainer
