// orrery-fuzz                         lists the targets
// orrery-fuzz TARGET FOLDER [FLAG...] adds the seeds to the corpus in FOLDER, and runs libFuzzer
// orrery-fuzz TARGET FILE             checks one input

#include <algorithm>
#include <cstdint>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is libFuzzer's
extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv,
                                   int (*test)(const std::uint8_t*, std::size_t));

int main(int argc, char** argv) {
  using namespace orrery;
  const auto all = fuzz::targets();
  static const auto target = std::ranges::find(all, argc > 2 ? argv[1] : "", &fuzz::Target::name);
  if (target == all.end()) {
    for (const auto& known : all) fmt::println("{}", known.name);
    return argc == 1 ? 0 : 2;
  }
  if (const Path corpus = argv[2]; is_directory(corpus)) {
    for (const auto& seed : target->seeds()) write_file(corpus / sha256(seed), seed);
  }
  --argc;
  ++argv;
  return LLVMFuzzerRunDriver(&argc, &argv, [](const std::uint8_t* bytes, std::size_t size) {
    target->check({reinterpret_cast<const char*>(bytes), size});
    return 0;
  });
}
