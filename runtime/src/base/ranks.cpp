#include "base/ranks.hpp"

#include <array>
#include <limits>

#include "base/fail.hpp"
#include "base/system.hpp"

namespace kerndock {
namespace {

std::optional<int> to_count(std::string_view spelling) {
  const std::int64_t number = parse_integer(spelling).value_or(-1);
  if (number < 0 || number > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(number);
}

int read_rank(const char* variable) {
  const std::string value = environment(variable).value_or("0");
  if (const std::optional<int> rank = to_count(value)) return *rank;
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
    if (environment(local))
      return {read_rank(environment(global) ? global : local), read_rank(local)};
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

std::optional<int> check_device_name(std::string_view name) {
  if (name == "auto" || name == "cpu" || name == "local-rank") return std::nullopt;
  if (name == "cuda") return 0;
  constexpr std::string_view prefix = "cuda:";
  if (name.starts_with(prefix) && to_count(name.substr(prefix.size())))
    return to_count(name.substr(prefix.size()));
  fail(Code::bad_config, "the device is '{}', but must be auto, cpu, cuda or cuda:N, or local-rank",
       name);
}

}  // namespace kerndock
