#pragma once

#include <unistd.h>

#include <fstream>

namespace kerndock::bench {

/// The memory that this process has now, in MiB.
inline double resident_mebibytes() {
  double mapped = 0;
  double resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  return resident * getpagesize() / (1 << 20);
}

}  // namespace kerndock::bench
