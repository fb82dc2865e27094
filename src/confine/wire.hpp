#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

// How orrery speaks to a launcher: orrery-sandbox, or the warm Python interpreter.
//
// A request is a packet on the launcher's standard input, with descriptors. The launcher forks a
// keeper, which reads its order from the first of them, the control socket, and reports there. So
// no order passes through the memory that later workers inherit. When the control socket closes,
// the keeper kills what it started.
namespace orrery::confine {

inline constexpr std::string_view workspace_folder = "/run/workspace";

// Positions among the descriptors of a request.
enum Channel { Control, InputOutput, Errors, WorkspaceMounts, ChannelCount };

// An order is fields that each begin with one of these and end with a NUL.
enum class Field : char {
  Role = 'r',
  Argument = 'a',
  Variable = 'v',
  Readable = 'p',
  Network = 'n',
  Memory = 'm',
  Processes = 't',
  Disk = 'd',
  Files = 'f',
};

enum class Role { Workspace, Worker, Launcher };

// A report is one of these and a text.
enum class Report : char {
  Started = 's',  // for a workspace, with its mount namespace and its folder
  Refused = 'r',  // why
  Exited = 'e',   // the status
  Killed = 'k',   // the signal
  OutOfMemory = 'm',
  TooManyProcesses = 't',
};

struct Packet {
  std::string text;  // empty at the end of the connection
  std::vector<int> descriptors;
};

inline bool send_packet(int socket, std::string_view text,
                        const std::vector<int>& descriptors = {}) {
  iovec data{const_cast<char*>(text.data()), text.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(ChannelCount * sizeof(int))> space{};
  if (const auto bytes = descriptors.size() * sizeof(int)) {
    message.msg_control = space.data();
    message.msg_controllen = CMSG_SPACE(bytes);
    auto* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(bytes), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), descriptors.data(), bytes);
  }
  ssize_t sent = 0;
  while ((sent = sendmsg(socket, &message, MSG_NOSIGNAL)) < 0 && errno == EINTR) continue;
  return sent >= 0;
}

inline Packet receive_packet(int socket) {
  ssize_t size = 0;
  // A peer that left without reading shows once as a reset, ahead of what it had sent.
  while ((size = recv(socket, nullptr, 0, MSG_PEEK | MSG_TRUNC)) < 0 &&
         (errno == EINTR || errno == ECONNRESET)) {
  }
  if (size <= 0) return {};
  Packet packet{.text = std::string(size, '\0')};
  iovec data{packet.text.data(), packet.text.size()};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(ChannelCount * sizeof(int))> space{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = space.data(),
                 .msg_controllen = space.size()};
  if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != size) return {};
  if (auto* header = CMSG_FIRSTHDR(&message)) {
    const auto bytes = header->cmsg_len - CMSG_LEN(0);
    packet.descriptors.resize(bytes / sizeof(int));
    std::memcpy(packet.descriptors.data(), CMSG_DATA(header), bytes);
  }
  return packet;
}

}  // namespace orrery::confine
