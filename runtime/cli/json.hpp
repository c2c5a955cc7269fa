#pragma once

// The tools' reports, for programs. Keys are only ever added.

#include <ostream>
#include <vector>

#include "list.hpp"
#include "tools/bench.hpp"
#include "tools/build.hpp"
#include "tools/cache.hpp"
#include "tools/check.hpp"
#include "tools/checksum.hpp"
#include "tools/deployment.hpp"
#include "tools/header.hpp"
#include "tools/inspect.hpp"
#include "tools/new.hpp"
#include "tools/run.hpp"
#include "tools/sign.hpp"
#include "tools/tune.hpp"
#include "tools/tuned_listing.hpp"

namespace kerndock::cli {

void print_json(const tools::RunReport& report, std::ostream& out);
void print_json(const Listing& listing, std::ostream& out);
void print_json(const tools::BuildReport& report, std::ostream& out);
void print_json(const tools::CacheReport& report, std::ostream& out);
void print_json(const tools::CheckReport& report, std::ostream& out);
void print_json(const tools::BenchReport& report, std::ostream& out);
void print_json(const tools::TuneCommandReport& report, std::ostream& out);
void print_json(const tools::ConfigReport& report, std::ostream& out);
void print_json(const tools::ChecksumReport& report, std::ostream& out);
void print_json(const tools::HeaderReport& report, std::ostream& out);
void print_json(const tools::SignReport& report, std::ostream& out);
void print_json(const tools::LockReport& report, std::ostream& out);
void print_json(const tools::DoctorReport& report, std::ostream& out);
void print_json(const tools::NewReport& report, std::ostream& out);
void print_json(const tools::InspectReport& report, std::ostream& out);

}  // namespace kerndock::cli
