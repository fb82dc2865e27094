#include "plan/samples.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "plan/json.hpp"

namespace orrery::trainer {
namespace {

void check_header(const Fields& header, const Path& model) {
  header.choice("format", {"orrery-samples"});
  if (const auto version = header.integer("version"); version != 1) {
    throw header.wrong(fmt::format("this trainer reads version 1, not version {}", version));
  }
  const auto tokenizer = model / "tokenizer.json";
  const auto expected = fmt::format("{:08x}", crc32(read_file(tokenizer)));
  if (const auto given = header.text("tokenizer_crc32"); given != expected) {
    throw header.wrong(fmt::format("the samples were made with another tokenizer ({}) than {} ({})",
                                   given, tokenizer.string(), expected));
  }
}

// For each of `count` tokens, whether it is trained on.
std::vector<bool> read_spans(const Fields& fields, std::int64_t count) {
  std::vector<bool> trained(count);
  std::int64_t free = 1;
  if (fields.array("spans").empty()) throw fields.wrong("\"spans\" names nothing to train on");
  for (const auto& span : fields.array("spans")) {
    const auto* ends = span.as<Json::Array>();
    const auto end_at = [&](int which) {
      return ends && ends->size() == 2 ? (*ends)[which].whole_number().value_or(0) : 0;
    };
    const auto begin = end_at(0), end = end_at(1);
    if (begin < free || end <= begin || end > count) {
      throw fields.wrong(fmt::format("the span {:.60} must be [begin, end) within [{}, {})",
                                     span.dump(), free, count));
    }
    std::fill(trained.begin() + begin, trained.begin() + end, true);
    free = end;
  }
  return trained;
}

class SampleReader {
 public:
  SampleReader(const Job& job, const Architecture& shape, Samples& samples)
      : job_(job), shape_(shape), samples_(samples) {}

  void add(const Fields& fields, std::int64_t line) {
    Sample sample{.line = line, .first_target = samples_.targets};
    read_tokens(fields, sample);
    const bool compared = job_.objective != Objective::Sft;
    sample.group = fields.text("group", compared ? nullptr : "");
    sample.tree = fields.text("tree", "");
    sample.trajectory = fields.text("trajectory", "");
    // Python's tables write a missing number as NaN.
    const auto* reward = fields["return"].as<double>();
    if (compared && fields.has("return") && !(reward && std::isnan(*reward))) {
      sample.reward = fields.number("return", {}, -1e30);
    }
    samples_.targets += std::ssize(sample.targets);
    samples_.all.push_back(std::move(sample));
  }

 private:
  void read_tokens(const Fields& fields, Sample& sample) {
    const auto tokens = fields.integers("tokens", shape_.vocabulary - 1);
    const auto trained = read_spans(fields, std::ssize(tokens));
    const auto limit = job_.max_tokens.value_or(shape_.context);
    const auto& images = fields.array("images");
    if (!images.empty() && !shape_.vision) throw fields.wrong("the model cannot see images");
    const auto is_image = [&](std::size_t at) {
      return shape_.vision && at < tokens.size() && tokens[at] == shape_.vision->image_token;
    };
    const auto mismatch = [&] {
      return fields.wrong(
          fmt::format("\"tokens\" must hold {} images, outside the spans", images.size()));
    };

    auto& inputs = sample.inputs;
    std::size_t images_seen = 0;
    for (std::size_t at = 0; at < tokens.size() && std::ssize(inputs) <= limit;) {
      const auto begin = at;
      for (; is_image(at); ++at) {
        if (trained[at] || images_seen == images.size()) throw mismatch();
      }
      if (at > begin) {
        append_image(fields, images[images_seen++], std::int64_t(at - begin), inputs);
        continue;
      }
      const auto token = static_cast<std::int32_t>(tokens[at]);
      if (trained[at++]) sample.targets.push_back({std::int32_t(inputs.size() - 1), token});
      inputs.push_back(token);
    }
    if (std::ssize(inputs) > limit) {
      inputs = std::vector<std::int32_t>();
      sample.targets = std::vector<Target>();
      return;
    }
    if (images_seen != images.size()) throw mismatch();
    inputs.resize(sample.targets.back().after + 1);
  }

  void append_image(const Fields& fields, const Json& entry, std::int64_t placeholders,
                    std::vector<std::int32_t>& inputs) {
    const auto [known, is_new] = image_numbers_.try_emplace(entry.dump(), samples_.images.size());
    if (is_new) samples_.images.push_back(read_image(fields, entry));
    const auto& image = samples_.images[known->second];
    if (placeholders != 1 && placeholders != image.tokens()) {
      throw fields.wrong(fmt::format("{} makes {} tokens, but \"tokens\" holds {} for it",
                                     image.file.string(), image.tokens(), placeholders));
    }
    inputs.insert(inputs.end(), image.tokens(), ~known->second);
  }

  Image read_image(const Fields& fields, const Json& entry) {
    auto& preprocessing = samples_.preprocessing;
    if (!preprocessing) preprocessing = read_preprocessing(job_.model, *shape_.vision);
    const auto* name =
        entry.as<std::string>() ? entry.as<std::string>() : entry["file"].as<std::string>();
    if (!name) throw fields.wrong("an image must be a file's name, or an object with \"file\"");
    auto image = describe_image(job_.samples.parent_path() / *name, *preprocessing);
    if (entry.as<std::string>()) return image;
    const auto tokens_along = [&, side = preprocessing->token_side](const char* key) {
      const auto pixels = entry[key].whole_number().value_or(0);
      if (pixels > 0 && pixels <= 1 << 15 && pixels % side == 0) return pixels / side;
      throw fields.wrong(
          fmt::format("an image's {} must be a multiple of {}, up to 32768", key, side));
    };
    image.rows = tokens_along("height");
    image.columns = tokens_along("width");
    return image;
  }

  const Job& job_;
  const Architecture& shape_;
  Samples& samples_;
  std::map<std::string, std::int32_t> image_numbers_;
};

}  // namespace

Samples read_samples(const Job& job, const Architecture& shape) {
  Samples samples;
  SampleReader reader(job, shape, samples);
  File file(job.samples, "r");
  bool has_header = false;
  std::string text;
  for (std::int64_t line = 1; file.read_line(text); ++line) {
    samples.checksum = crc32(text, samples.checksum);
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) continue;
    const auto place = fmt::format("{}, line {}", job.samples.string(), line);
    const Fields fields(Json::parse(text, place), place);
    if (std::exchange(has_header, true)) {
      reader.add(fields, line);
    } else {
      check_header(fields, job.model);
    }
  }
  return samples;
}

}  // namespace orrery::trainer
