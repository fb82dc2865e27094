#include "plan/events.hpp"

#include <fmt/format.h>

#include <chrono>

// The file is a series of TFRecords, each an Event message of TensorBoard's event.proto.
namespace orrery::trainer {
namespace {

template <class Value>
std::string bytes_of(Value value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

enum WireType { Varint = 0, Double = 1, Sized = 2, Float = 5 };

std::string field(int number, WireType type, std::string_view content) {
  return varint(number << 3 | type) + (type == Sized ? varint(content.size()) : "") +
         std::string(content);
}

std::string with_checksum(const std::string& bytes) {
  const auto checksum = crc32c(bytes);
  return bytes + bytes_of<std::uint32_t>((checksum >> 15 | checksum << 17) + 0xa282ead8);
}

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// TensorBoard reads a folder's files in the order of their names.
Path new_event_file(const Path& folder) {
  create_directories(folder);
  return folder / fmt::format("events.out.tfevents.{:.6f}.orrery", unix_seconds());
}

}  // namespace

EventLog::EventLog(const Path& folder) : file_(new_event_file(folder), "a") {
  write_event(0, field(3, Sized, "brain.Event:2"));
}

void EventLog::restart_at(std::int64_t step) {
  const auto session_start = field(1, Varint, varint(1));
  write_event(step, field(7, Sized, session_start));
}

void EventLog::add(std::int64_t step, std::string_view tag, double value) {
  const auto scalar = field(1, Sized, tag) + field(2, Float, bytes_of(static_cast<float>(value)));
  write_event(step, field(5, Sized, field(1, Sized, scalar)));
}

void EventLog::write_event(std::int64_t step, std::string_view content) {
  const auto event = field(1, Double, bytes_of(unix_seconds())) + field(2, Varint, varint(step)) +
                     std::string(content);
  file_.write(with_checksum(bytes_of<std::uint64_t>(event.size())) + with_checksum(event));
}

}  // namespace orrery::trainer
