#include "base/ranks.hpp"

#include <array>

#include "base/fail.hpp"
#include "base/system.hpp"

namespace kerndock {
namespace {

int read_rank(const char* variable) {
  const std::string value = environment(variable).value_or("0");
  if (const std::optional<int> rank = parse_count(value)) return *rank;
  fail(Code::bad_config, "{} is '{}', but must be a rank", variable, value);
}

}  // namespace

Rank find_rank() {
  // Innermost first: torchrun or mpirun may itself have been started by Slurm.
  constexpr std::array<std::array<const char*, 2>, 5> launchers{
      {{"RANK", "LOCAL_RANK"},
       {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"},
       {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_LOCAL_RANK"},
       {"PMI_RANK", "MPI_LOCALRANKID"},
       {"SLURM_PROCID", "SLURM_LOCALID"}}};
  for (const auto& [global, local] : launchers) {
    if (environment(local)) {
      return {read_rank(environment(global) ? global : local), read_rank(local)};
    }
  }
  return {};
}

fs::path for_this_process(const fs::path& path) {
  if (path.native().find('{') == std::string::npos) return path;
  const Rank rank = find_rank();
  std::string filled = replace_all(path.native(), "{rank}", std::to_string(rank.global));
  filled = replace_all(filled, "{local_rank}", std::to_string(rank.local));
  return replace_all(filled, "{pid}", std::to_string(process_id()));
}

}  // namespace kerndock
