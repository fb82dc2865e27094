#pragma once

#include "base/files.hpp"

namespace orrery {

// A place for one unix socket that only this user can enter. Making one also clears away those
// that killed processes left behind.
class SocketFolder {
 public:
  SocketFolder();
  Path socket() const;

 private:
  TemporaryFolder folder_;
  Descriptor lock_;  // held for as long as the folder is in use
};

}  // namespace orrery
