// Host functions that go wrong, and a few that don't.

#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <kerndock/glue/host.hpp>
#include <span>
#include <string>

void call_abort(kerndock::HostCall& /*call*/, float* /*out*/) { std::abort(); }

void call_exit(kerndock::HostCall& /*call*/) { std::_Exit(3); }

void exit_well(kerndock::HostCall& /*call*/) { std::_Exit(0); }

void sleep_long(kerndock::HostCall& /*call*/, float* /*out*/) { ::sleep(60); }

void chatter(kerndock::HostCall& call, float* out) {
  for (;;) {
    call.dispatch("set", 1, std::span(out, call.count(0)));
    ::usleep(1000);
  }
}

void nag(kerndock::HostCall& call, float* out) {
  const std::span all(out, call.count(0));
  for (;;) call.dispatch("blas.saxpy", 0, all, all, all);
}

void print(kerndock::HostCall& /*call*/) {
  for (std::FILE* output : {stdout, stderr}) std::fprintf(output, "%4096s\n", "");
}

void call_sleep(kerndock::HostCall& call, float* out) {
  try {
    call.dispatch("sleep", std::span(out, call.count(0)));
  } catch (const std::exception&) {
    // It carries on regardless.
  }
}

void return_twice(kerndock::HostCall& /*call*/) {
  if (const pid_t child = ::fork(); child > 0) ::usleep(50'000);
}

void start_child(kerndock::HostCall& call, float* out) {
  const pid_t child = ::fork();
  if (child == 0) ::execlp("sleep", "sleep", "120", nullptr);
  call.dispatch("set", child, std::span(out, 1));
}

void call_faulty(kerndock::HostCall& call, float* out, bool strays) {
  const std::span all(out, call.count(0));
  call.dispatch("set", 1, all);
  if (!strays) std::abort();
  call.dispatch("stray", all);
}

void scribble(kerndock::HostCall& /*call*/, std::uint8_t byte, std::uint64_t offset,
              std::uint64_t count) {
  // Buffers are in larger pieces.
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const std::uint64_t start = std::stoull(line, nullptr, 16);
    const std::uint64_t size = std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - start;
    if (line.find("memfd:kerndock ") == std::string::npos || size >= 1 << 20 || offset >= size) {
      continue;
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memset(reinterpret_cast<char*>(start + offset), byte, std::min(count, size - offset));
  }
}

void tally(kerndock::HostCall& call, float* out) {
  call.dispatch("set", ++call.state<int>(), std::span(out, call.count(0)));
}

void own_memory(kerndock::HostCall& call, std::uint64_t address, float value, float* out) {
  const std::span own(reinterpret_cast<float*>(address), 1);  // NOLINT(performance-no-int-to-ptr)
  call.dispatch("set", value, own);
  call.dispatch("blas.saxpy", 1, own, own, own);
  call.dispatch("scale", own, std::span(out, 1));
}

// The C++ wrapper passes only the device's memory, and is no more than the ABI's address.
void own_arrays(kerndock::HostCall& call, float* out) {
  std::array<float, 3> numbers{1, 2, 3};
  const float two = 2;
  const auto value = [](std::uint32_t kind, const void* data, std::uint64_t count) {
    const std::int32_t place = kind == KERNDOCK_VALUE_SCALAR ? 0 : KERNDOCK_ON_HOST;
    return kerndock_value{
        sizeof(kerndock_value), kind, "f32", data, count, nullptr, 0, nullptr, nullptr, 0, place};
  };
  const kerndock_value factor = value(KERNDOCK_VALUE_SCALAR, &two, 1);
  const kerndock_value array = value(KERNDOCK_VALUE_ARRAY, numbers.data(), 3);
  const std::array values{&factor, &array, &array, &array};
  const kerndock_host_call& abi = **reinterpret_cast<const kerndock_host_call**>(&call);
  if (const char* error = abi.dispatch(&abi, "blas.saxpy", nullptr, values.data(), values.size())) {
    throw std::runtime_error(error);
  }
  for (std::size_t i = 0; i < 3; ++i) call.dispatch("set", numbers.at(i), std::span(out + i, 1));
}
