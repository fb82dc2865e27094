#include <c10/core/InferenceMode.h>
#include <c10/util/Exception.h>
#include <malloc.h>

#include <cstdlib>
#include <limits>
#include <string>
#include <vector>

#include "plan/events.hpp"
#include "plan/json.hpp"
#include "tensors/training.hpp"

namespace orrery::trainer {
namespace {

constexpr const char* usage = R"(usage: orrery-trainer train JOB.json
       orrery-trainer check JOB.json
       orrery-trainer probe JOB.json RESULT.safetensors
       orrery-trainer log FOLDER STEP TAG VALUE)";

void log_scalar(const std::vector<std::string>& words) {
  const Fields given(Json::Object{{"STEP", Json::parse(words[2], "STEP")},
                                  {"VALUE", Json::parse(words[4], "VALUE")}},
                     "log");
  const auto step = given.integer("STEP", {}, 0);
  const auto value = given.number("VALUE", {}, -1e30);
  EventLog(words[1]).add(step, words[3], value);
}

void run_command(const std::vector<std::string>& words) {
  const auto is = [&](const char* command, std::size_t arguments) {
    return words.size() == arguments + 1 && words[0] == command;
  };
  if (is("train", 1)) return train(words[1]);
  if (is("check", 1)) return check(words[1]);
  if (is("probe", 2)) return probe(words[1], words[2]);
  if (is("log", 4)) return log_scalar(words);
  if (is("--help", 0)) return fmt::print("{}\n", usage);
  throw refuse("{}", usage);
}

int complain(const char* message, int status) {
  fmt::print(stderr, "orrery-trainer: {}\n", message);
  return status;
}

}  // namespace
}  // namespace orrery::trainer

int main(int count, char** arguments) {
  using namespace orrery::trainer;
  // Tensors come and go all the time. Memory given back to the kernel must be faulted in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  // oneDNN would keep the kernels of 1,024 shapes, about 800 MB. A pack uses a few dozen, and the
  // next one has other shapes.
  setenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64", /*replace=*/0);
  setenv("LRU_CACHE_CAPACITY", "64", /*replace=*/0);
  const c10::InferenceMode without_autograd;
  try {
    run_command({arguments + 1, arguments + count});
    return 0;
  } catch (const Refusal& refusal) {
    return complain(refusal.what(), refusal.status);
  } catch (const c10::Error& error) {
    return complain(error.what_without_backtrace(), 1);
  } catch (const std::exception& error) {
    return complain(error.what(), 1);
  }
}
