#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <random>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/http.hpp"
#include "base/json.hpp"
#include "base/money.hpp"
#include "base/parallel.hpp"
#include "base/process.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

TEST(Hash, MatchesThePublishedVector) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Text, DecodingDropsTheMarkAndCarriageReturns) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFx\r\ny", "file"), "x\ny");
  EXPECT_THROW(decode_text("caf\xE9!", "file"), Error);
}

TEST(Text, ClippingKeepsCharactersWhole) { EXPECT_EQ(clip("aαβ", 4), "aα…"); }

TEST(Text, ControlCharactersDoNotReachTheTerminal) {
  EXPECT_EQ(printable("a\x1b[2J\r\xC2\x9B°\n"), "a[2J°\n");
}

TEST(FileWriter, TakesOverADeadWritersDraftAndLeavesALiveOnesAlone) {
  const TemporaryFolder folder;
  const Path path = folder.path() / "result";
  write_file(folder.path() / "result.orrery.part", "what a killed writer had written");
  FileWriter first(path);
  first.write("first");
  write_file(path, "second");
  EXPECT_EQ(read_text(path), "second");
  first.finish();
  EXPECT_EQ(read_text(path), "first");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
}

TEST(Json, NumbersSurviveARoundTrip) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    const double number = std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random), i - 500);
    EXPECT_EQ(number_at(*parse_json(dump_json(number)), ""), number);
  }
  EXPECT_EQ(dump_json(JsonObject{{"b", 0.05}, {"a", JsonArray{1, "\n"}}}),
            R"({"b":0.05,"a":[1,"\n"]})");
}

TEST(Json, EveryCharacterSurvivesARoundTripAtEveryPlace) {
  for (int character = 0; character < 128; ++character) {
    for (std::size_t place = 0; place < 40; ++place) {
      std::string text(40, 'x');
      text[place] = static_cast<char>(character);
      const Json object = JsonObject{{text, text}};
      EXPECT_EQ(parse_json(dump_json(object)), object);
    }
  }
}

TEST(Money, ShowsSmallAndLargeSums) {
  EXPECT_EQ(format_as(Money::from_usd(0.00038)), "$0.00038");
  EXPECT_EQ(format_as(Money::from_usd(12.4)), "$12.40");
  EXPECT_EQ(format_as(Money{}), "$0.00");
}

TEST(HttpBody, ReadsTheSameInPiecesOfAnySize) {
  HttpBody body;
  for (const auto* bytes : {"f", "fo", "foobar", "fooba"}) {  // the vectors of RFC 4648
    body.append_as_base64(bytes);
    body.append("|");
  }
  for (std::size_t step = 1; step < 40; ++step) {
    std::string whole;
    std::string piece(step, ' ');
    while (const auto count = body.read(whole.size(), piece.data(), step)) {
      whole.append(piece, 0, count);
    }
    EXPECT_EQ(whole, "Zg==|Zm8=|Zm9vYmFy|Zm9vYmE=|");
    EXPECT_EQ(whole.size(), body.size());
  }
}

TEST(Url, OnlyThisMachineIsLoopback) {
  for (const auto* url : {"http://localhost:1/v1", "http://127.0.0.2", "https://[::1]:8"}) {
    EXPECT_TRUE(parse_url(url)->is_loopback) << url;
  }
  for (const auto* url : {"http://127.0.0.1.example.org", "http://localhost@example.org"}) {
    EXPECT_FALSE(parse_url(url)->is_loopback) << url;
  }
  EXPECT_FALSE(parse_url("localhost:8000"));
}

TEST(Child, GetsOnlyTheListedEnvironment) {
  const Child child({.arguments = {"env"}, .environment = {"A=1"}});
  EXPECT_EQ(child.wait({}), 0);
  EXPECT_EQ(child.output(), "A=1\n");
}

TEST(ParallelFor, DoesEachOnceAndPassesOnAnError) {
  std::atomic<std::size_t> sum = 0;
  parallel_for(101, 8, [&](std::size_t index) { sum += index; });
  EXPECT_EQ(sum, 5050);
  EXPECT_THROW(parallel_for(9, 3, [](std::size_t) { throw failed("no"); }), Error);
}

}  // namespace
}  // namespace orrery
