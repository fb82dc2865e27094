#include <linux/capability.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "confine/confine.hpp"

namespace orrery::confine {
namespace {

void limit(int resource, rlim_t value) {
  rlimit now{};
  getrlimit(resource, &now);
  now.rlim_cur = now.rlim_max = std::min(now.rlim_max, value);
  checked(setrlimit(resource, &now), "setting a limit");
}

void filter_system_calls() {
  const std::unique_ptr<void, void (*)(void*)> filter(seccomp_init(SCMP_ACT_ALLOW),
                                                      seccomp_release);
  const auto require = [](int result) {
    errno = -result;
    checked(result, "filtering system calls");
  };
  const auto deny = [&](int error, int call, auto... conditions) {
    require(seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(error), call, sizeof...(conditions),
                             conditions...));
  };
  const auto argument = [](unsigned index, scmp_datum_t mask, scmp_datum_t value) {
    return scmp_arg_cmp{index, SCMP_CMP_MASKED_EQ, mask, value};
  };

  // Parts of the kernel that namespaces do not divide, or that have a history of exploits.
  for (const int call : {SCMP_SYS(add_key), SCMP_SYS(keyctl), SCMP_SYS(request_key), SCMP_SYS(bpf),
                         SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(syslog),
                         SCMP_SYS(io_uring_setup), SCMP_SYS(unshare), SCMP_SYS(setns)}) {
    deny(ENOSYS, call);
  }
  // Memory that no process would be seen to hold.
  for (const int call : {SCMP_SYS(memfd_create), SCMP_SYS(memfd_secret), SCMP_SYS(shmget),
                         SCMP_SYS(msgget), SCMP_SYS(semget)}) {
    deny(ENOSYS, call);
  }
  // Only IP and netlink. A local socket could reach the host's through a granted folder or network,
  // as could one of a pair of datagram sockets.
  deny(EACCES, SCMP_SYS(socket), scmp_arg_cmp{0, SCMP_CMP_GT, AF_NETLINK});
  for (scmp_datum_t family = 0; family < AF_NETLINK; ++family) {
    if (family == AF_INET || family == AF_INET6) continue;
    deny(EACCES, SCMP_SYS(socket), scmp_arg_cmp{0, SCMP_CMP_EQ, family});
  }
  for (const int type : {SOCK_DGRAM, SOCK_RAW}) {
    deny(EACCES, SCMP_SYS(socketpair), argument(1, 0xf, type));
  }
  // The keeper's limits.
  deny(EPERM, SCMP_SYS(prlimit64), argument(0, 0xffffffff, 1));
  require(seccomp_load(filter.get()));
}

}  // namespace

void drop_privileges(const Order& order) {
  // A user namespace with no mapping has power over nothing, and can make no other. It also counts
  // this worker's processes apart from the user's.
  checked(unshare(CLONE_NEWUSER), "making a user namespace");
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> none{};
  checked(syscall(SYS_capset, &header, none.data()), "dropping capabilities");

  limit(RLIMIT_NPROC, order.processes);
  limit(RLIMIT_FSIZE, order.disk);
  std::signal(SIGXFSZ, SIG_IGN);  // So that writing too much is an error and no crash.
  limit(RLIMIT_NOFILE, 1024);
  limit(RLIMIT_CORE, 1);  // Unlike 0, it also keeps a dump from the system's crash reporter.
  filter_system_calls();
}

}  // namespace orrery::confine
