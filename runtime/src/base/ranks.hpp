#pragma once

// This process's place in a job, from the variables that its launcher set, and the names by which
// it may choose a device.

#include <optional>
#include <string_view>

#include "base/file.hpp"

namespace kerndock {

struct Rank {
  int global = 0;
  int local = 0;  ///< Among the job's processes on this machine.
};

/// Both are 0 outside any job.
Rank find_rank();

/// `path`, with `{rank}`, `{local_rank}` and `{pid}` filled in.
fs::path for_this_process(const fs::path& path);

/// Throws unless it could name a device. Returns N for `cuda:N`, and 0 for `cuda`.
std::optional<int> check_device_name(std::string_view name);

}  // namespace kerndock
