#include "tensors/setup.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/ops/empty.h>
#include <unistd.h>

#include <algorithm>

namespace orrery::trainer {
namespace {

// Gloo and NCCL print to standard output. From now on, that goes to standard error.
std::FILE* take_standard_output() {
  auto* stream = fdopen(dup(STDOUT_FILENO), "w");
  if (!stream) throw refuse("standard output is closed");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return stream;
}

bool has_bf16(bool cuda) {
  // True from compute capability 8 on.
  if (cuda) return at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

std::int64_t longest_sample(const Lessons& lessons) {
  std::int64_t longest = 0;
  for (const auto& member : lessons.members) {
    longest = std::max(longest, std::ssize(member.sample->inputs));
  }
  return longest;
}

Method preferred_method(const Job& job, const Lessons& lessons) {
  const bool cuda = job.cuda.value_or(at::hasCUDA());
  if (cuda && !at::hasCUDA()) throw refuse("the job asks for CUDA, but PyTorch finds no GPU");
  // However long a prompt is, its siblings should fit beside it.
  const auto room = std::max<std::int64_t>(cuda ? 8192 : 2048, longest_sample(lessons) * 5 / 4);
  return {.cuda = cuda,
          .bf16 = job.bf16.value_or(has_bf16(cuda)),
          .gradient_checkpointing = job.gradient_checkpointing.value_or(false),
          .pack_tokens = job.pack_tokens.value_or(room),
          .logit_rows = cuda ? 1024 : 128};
}

double free_device_memory(at::Device device) {
  at::empty(1, device);  // starts the device's allocator
  return static_cast<double>(at::accelerator::getMemoryInfo(device.index()).first);
}

// The most rows that a pack can have.
std::int64_t fullest_pack(const Setup& setup) {
  std::int64_t rows = 0;
  for (const auto& member : setup.lessons.members) rows += std::ssize(member.sample->inputs);
  return std::clamp(setup.method.pack_tokens, longest_sample(setup.lessons), rows);
}

// Turns gradient checkpointing on if memory is short, and returns the bytes needed then.
double fit_in_memory(Setup& setup) {
  auto& method = setup.method;
  const auto host = free_host_memory() / setup.ranks.on_this_machine();
  const auto device = method.cuda ? free_device_memory(setup.ranks.device()) : host;
  const auto estimate = [&] {
    auto need = memory_need(setup.job, setup.shape, setup.samples, method, fullest_pack(setup));
    if (!method.cuda) need.device += std::exchange(need.host, 0);
    return need;
  };
  // The estimate leaves out what the allocator wastes.
  if (!setup.job.gradient_checkpointing && estimate().device > 0.8 * device) {
    method.gradient_checkpointing = true;
  }
  const auto need = estimate();
  if (need.host > host) {
    throw refuse("the images' features need {:.1f} GB of memory, but {:.1f} GB is free",
                 need.host / 1e9, host / 1e9);
  }
  if (need.device > device) {
    throw refuse(
        "training {} needs about {:.1f} GB of {}, but {:.1f} GB is free. LoRA, bf16, gradient "
        "checkpointing, and smaller max_tokens and pack_tokens all need less",
        setup.job.model.string(), need.device / 1e9, method.cuda ? "GPU memory" : "memory",
        device / 1e9);
  }
  return need.device;
}

}  // namespace

Setup::Setup(const Path& job_file)
    : progress(take_standard_output()),
      job(read_job(job_file)),
      shape(read_architecture(job.model)),
      samples(read_samples(job, shape)),
      lessons(plan_lessons(job, samples)),
      output(job, samples),
      method(preferred_method(job, lessons)),
      ranks(method.cuda) {
  const auto bytes = fit_in_memory(*this);
  report(Json::Object{{"event", "plan"},
                      {"samples", samples.all.size()},
                      {"trained", lessons.members.size()},
                      {"unscored", lessons.unscored},
                      {"tied", lessons.tied},
                      {"too_long", lessons.too_long},
                      {"tied_group_share", lessons.tied_group_share},
                      {"steps", lessons.steps.size()},
                      {"resumed_at", output.saved_step().value_or(0)},
                      {"device", method.cuda ? "cuda" : "cpu"},
                      {"precision", method.bf16 ? "bf16" : "fp32"},
                      {"gradient_checkpointing", method.gradient_checkpointing},
                      {"memory_bytes", bytes}});
  if (lessons.members.empty()) {
    throw refuse(
        "{} gives nothing to learn from: of {} samples, {} have no return, {} are in groups whose "
        "returns are all equal, and {} are too long",
        job.samples.string(), samples.all.size(), lessons.unscored, lessons.tied, lessons.too_long);
  }
  if (lessons.too_long > 0 && ranks.leads()) {
    fmt::print(stderr, "orrery-trainer: left out {} samples of more than {} tokens\n",
               lessons.too_long, job.max_tokens.value_or(shape.context));
  }
}

void Setup::report(const Json& event) const {
  if (!ranks.leads()) return;
  fmt::print(progress, "{}\n", event.dump());
  std::fflush(progress);
}

}  // namespace orrery::trainer
