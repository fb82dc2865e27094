#pragma once

#include "questions/dataset.hpp"
#include "training/traces.hpp"
#include "training/training.hpp"

namespace orrery {

// A file of chats, a folder with traces.jsonl, or a run in the store.
class TraceSource {
 public:
  // Reads it all once: a fault in it, or no right episode, is bad input.
  TraceSource(const std::string& name, Store& store, const Prompts& prompts,
              std::optional<std::int64_t> limit, std::stop_token stop);

  // Of the traces themselves.
  const std::string& identity() const { return identity_; }
  std::int64_t size() const { return size_; }
  // Whether their calls are text already.
  bool has_text_tools() const { return run_ && flag_at(run_->settings, "/text_tools"); }

  void read(const TakeTrace& take) const;

 private:
  Store& store_;
  const Prompts& prompts_;
  std::optional<std::int64_t> limit_;
  std::stop_token stop_;
  Path file_;
  std::optional<Run> run_;
  std::string identity_;
  std::int64_t size_ = 0;
};

// SciForge's supervised tuning (arXiv 2602.12984), as the one round of `training`.
void train_agent(Training& training, const TraceSource& source, const Prompts& prompts,
                 bool text_tools);

}  // namespace orrery
