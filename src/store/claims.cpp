#include "store/claims.hpp"

#include <fcntl.h>

#include <cerrno>

#include "base/clock.hpp"
#include "base/hash.hpp"

namespace orrery {

Claims::Claims(const Path& file) : file_(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_.get() < 0) throw failed("cannot open {}: {}", file.string(), system_error_text());
}

bool Claims::set_lock(std::int64_t offset, short type) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  return fcntl(file_.get(), F_OFD_SETLK, &range) == 0;
}

Claims::Claim Claims::try_claim(std::string_view digest) {
  const auto offset = digest_prefix(digest);
  const std::scoped_lock lock(mutex_);
  if (held_.contains(offset)) return nullptr;
  if (!set_lock(offset, F_WRLCK)) {
    if (errno == EAGAIN || errno == EACCES) return nullptr;
    throw failed("cannot lock a file in the store's folder: {}", system_error_text());
  }
  held_.insert(offset);
  return {this, [offset](Claims* claims) {
            const std::scoped_lock releasing(claims->mutex_);
            claims->set_lock(offset, F_UNLCK);
            claims->held_.erase(offset);
          }};
}

Claims::Claim Claims::claim(std::string_view digest, const std::stop_token& stop) {
  while (true) {
    if (auto claim = try_claim(digest)) return claim;
    sleep_for(Seconds(0.01), stop);
  }
}

}  // namespace orrery
