#pragma once

// Which tuned choices are in force, for people and for programs.

#include <nlohmann/json_fwd.hpp>
#include <ostream>
#include <span>

#include "tools/tuned_listing.hpp"

namespace kerndock::cli {

/// A line for each, which starts with `margin`.
void print_tuned(std::span<const tools::TunedStatus> tuned, std::string_view margin,
                 std::ostream& out);
nlohmann::ordered_json tuned_to_json(std::span<const tools::TunedStatus> tuned);

nlohmann::ordered_json integers_to_json(const NamedIntegers& values);
/// Null for an empty one.
nlohmann::ordered_json block_to_json(const Dim3& block);

}  // namespace kerndock::cli
