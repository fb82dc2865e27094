#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "models/local/gguf_choice.hpp"
#include "models/local/safetensors.hpp"
#include "models/local/tensor_names.hpp"
#include "models/local/tokenizer.hpp"

namespace orrery {
namespace {

using Names = std::vector<std::string>;

TEST(GgufChoice, PrefersQ4KMAndAHalfPrecisionProjector) {
  const Names files{"README.md",        "V-4B-F16.gguf",        "V-4B-BF16.gguf",
                    "V-4B-Q4_K_M.gguf", "V-4B-UD-Q4_K_XL.gguf", "V-4B.imatrix.gguf",
                    "mmproj-BF16.gguf", "mmproj-F16.gguf",      "mmproj-Q8_0.gguf"};
  EXPECT_EQ(choose_gguf(files, "", "x").weights, Names{"V-4B-Q4_K_M.gguf"});
  EXPECT_EQ(choose_gguf(files, "", "x").projector, "mmproj-F16.gguf");
  EXPECT_EQ(choose_gguf(files, "f16", "x").weights, Names{"V-4B-F16.gguf"});
  EXPECT_EQ(choose_gguf(files, "Q4_K_XL", "x").weights, Names{"V-4B-UD-Q4_K_XL.gguf"});
  EXPECT_THROW(choose_gguf(files, "Q4_K", "x"), Error);
}

TEST(GgufChoice, NeverGuessesBetweenModels) {
  EXPECT_EQ(choose_gguf({"only.gguf"}, "", "x").weights, Names{"only.gguf"});
  EXPECT_THROW(choose_gguf({"a.gguf", "b.gguf"}, "", "x"), Error);
  const Names files{"a.Q4_K_M.gguf", "b.Q4_K_M.gguf"};
  EXPECT_THROW(choose_gguf(files, "", "x"), Error);
  EXPECT_EQ(choose_gguf(files, "b.Q4_K_M", "x").weights, Names{"b.Q4_K_M.gguf"});
}

TEST(GgufChoice, LeavesAnotherModelsProjectorAlone) {
  const Names files{"text-Q8_0.gguf", "seer-Q4_K_M.gguf", "mmproj-seer-F16.gguf", "mmproj.gguf"};
  EXPECT_EQ(gguf_of_file(files, "text-Q8_0.gguf").projector, "");
  EXPECT_EQ(gguf_of_file(files, "seer-Q4_K_M.gguf").projector, "mmproj-seer-F16.gguf");
}

TEST(GgufChoice, TakesAllShardsOrNone) {
  const Names shards{"m-00001-of-00002.gguf", "m-00002-of-00002.gguf"};
  EXPECT_EQ(gguf_of_file(shards, shards[1]).weights, shards);
  EXPECT_THROW(gguf_of_file({shards[0]}, shards[0]), Error);
}

TEST(TensorNames, AreLlamaCpps) {
  EXPECT_EQ(gguf_tensor_name("model.layers.12.self_attn.o_proj.weight"),
            "blk.12.attn_output.weight");
  EXPECT_EQ(gguf_tensor_name("model.norm.weight"), "output_norm.weight");
  for (const auto* unknown : {"", "model.layers.", "model.layers.1", "lm_head.weight_scale"}) {
    EXPECT_EQ(gguf_tensor_name(unknown), std::nullopt);
  }
}

TEST(TensorNames, InterleavingMakesNeighboursOfEachHeadsPairs) {
  std::int64_t row = 0;
  for (const int source : {0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11}) {
    EXPECT_EQ(interleaved_source_row(row++, 6), source);
  }
}

TEST(Nfc, ComposesButKeepsScriptsAndMicro) {
  EXPECT_EQ(to_nfc("\u2126 \u212b A\u030a m\u00b2 \u00b5"), "\u03a9 \u00c5 \u00c5 m\u00b2 \u00b5");
  EXPECT_EQ(to_nfc(std::string("a\0b", 3)), std::string("a\0b", 3));
  EXPECT_EQ(to_nfc(""), "");
}

// 1 and -2.5 in BF16.
std::string two_values() {
  const std::string header = R"({"x":{"dtype":"BF16","shape":[1,2],"data_offsets":[0,4]}})";
  return static_cast<char>(header.size()) + std::string(7, '\0') + header + "\x80\x3f\x20\xc0";
}

TEST(Safetensors, ReadsValuesAndRefusesOrSurvivesAnyDamage) {
  const TemporaryFolder folder;
  const Path path = folder.path() / "model.safetensors";
  write_file(path, two_values());
  std::vector<float> values(2);
  read_safetensors(path).at(0).read(0, values);
  EXPECT_EQ(values, (std::vector{1.0F, -2.5F}));

  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string bytes = two_values();
    const bool is_cut = round % 4 == 0;
    const auto place = random() % bytes.size();
    bytes[place] = "0123456789-,]\xff"[random() % 14];
    write_file(path, is_cut ? two_values().substr(0, place) : bytes);
    try {
      for (const auto& tensor : read_safetensors(path)) {
        EXPECT_LE(tensor.offset + 2, std::ssize(bytes));
      }
      EXPECT_FALSE(is_cut);
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::BadInput);
      EXPECT_TRUE(std::string_view(error.what()).contains(path.string()));
    }
  }
}

}  // namespace
}  // namespace orrery
