#include "questions/problems.hpp"

#include <fmt/ranges.h>

#include "base/error.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_listed = 20;

}  // namespace

void Problems::add(std::string_view place, std::string_view problem) {
  const std::scoped_lock lock(mutex_);
  if (lines_.size() == max_listed) {
    throw bad_input("the first {} problems:\n  {}", max_listed, fmt::join(lines_, "\n  "));
  }
  lines_.push_back(fmt::format("{}: {}", place, problem));
}

void Problems::attempt(std::string_view place, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::BadInput) throw;
    add(place, error.what());
  }
}

bool Problems::empty() const {
  const std::scoped_lock lock(mutex_);
  return lines_.empty();
}

void Problems::throw_if_any() const {
  const std::scoped_lock lock(mutex_);
  if (lines_.empty()) return;
  if (lines_.size() == 1) throw bad_input("{}", lines_.front());
  throw bad_input("{} problems:\n  {}", lines_.size(), fmt::join(lines_, "\n  "));
}

}  // namespace orrery
