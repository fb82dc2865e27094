// GCC reports coverage by a call in each basic block, and libFuzzer takes only counters.

#include <cstdint>

namespace {

constexpr std::uintptr_t size = 1 << 17;
[[gnu::section("__libfuzzer_extra_counters")]] std::uint8_t counters[size];

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker's name
extern "C" void __wrap___sanitizer_cov_trace_pc() {
  const auto block = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)) -
                     reinterpret_cast<std::uintptr_t>(counters);
  ++counters[block / 4 % size];
}
