#include "base/shared_memory.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/fail.hpp"
#include "base/system.hpp"

namespace kerndock {
namespace {

/// One byte, with room for one descriptor beside it.
struct Parcel : msghdr {
  Parcel() : msghdr{} {
    msg_iov = &payload;
    msg_iovlen = 1;
    msg_control = control.data();
    msg_controllen = control.size();
  }

  char byte = 0;
  iovec payload{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
};

}  // namespace

Descriptor make_shared_memory(std::size_t bytes) {
  // Linux refuses no size of such memory by itself.
  if (!host_has_room_for(bytes) || bytes > host_memory().total) refuse_host_memory(bytes);
  // To go past that limit would raise a signal.
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
    fail(Code::out_of_memory, "can't share {} bytes, since `ulimit -f` allows only {}", bytes,
         limit.rlim_cur);
  }
  Descriptor memory(::memfd_create("kerndock", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (memory.number() < 0 || ::ftruncate(memory.number(), static_cast<off_t>(bytes)) != 0 ||
      ::fcntl(memory.number(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
    fail_io("make", "shared memory");
  }
  return memory;
}

std::shared_ptr<void> map_shared_memory(const Descriptor& memory, std::size_t bytes,
                                        void* address) {
  void* start = ::mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory.number(), 0);
  if (start == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    fail(Code::out_of_memory, "the process has no room for {} more bytes of addresses", bytes);
  }
  std::shared_ptr<void> mapping(start, [bytes](void* mapped) { ::munmap(mapped, bytes); });
  return address == nullptr || start == address ? mapping : nullptr;
}

void keep_from_forks(void* address, std::size_t bytes) { ::madvise(address, bytes, MADV_DONTFORK); }

bool send_descriptor(const Descriptor& socket, const Descriptor& sent) {
  Parcel parcel;
  cmsghdr* header = CMSG_FIRSTHDR(&parcel);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  header->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = sent.number();
  std::memcpy(CMSG_DATA(header), &number, sizeof number);
  while (::sendmsg(socket.number(), &parcel, MSG_NOSIGNAL) < 0) {
    if (errno == EPIPE || errno == ECONNRESET) return false;
    if (errno != EINTR) fail_io("pass", "a descriptor");
  }
  return true;
}

Descriptor receive_descriptor(const Descriptor& socket) {
  Parcel parcel;
  while (::recvmsg(socket.number(), &parcel, MSG_CMSG_CLOEXEC) < 0) {
    if (errno != EINTR) fail_io("receive", "a descriptor");
  }
  const cmsghdr* header = CMSG_FIRSTHDR(&parcel);
  if (header == nullptr) fail(Code::io, "no descriptor came: there may be too many open files");
  int number = -1;
  std::memcpy(&number, CMSG_DATA(header), sizeof number);
  return Descriptor(number);
}

}  // namespace kerndock
