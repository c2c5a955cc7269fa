#pragma once

// The tools' reports, for programs. Keys are only ever added.

#include <ostream>
#include <vector>

#include "tools/bench.hpp"
#include "tools/build.hpp"
#include "tools/cache.hpp"
#include "tools/check.hpp"
#include "tools/deployment.hpp"
#include "tools/inspect.hpp"
#include "tools/list.hpp"
#include "tools/new.hpp"
#include "tools/run.hpp"

namespace kerndock::cli {

void print_json(const RunReport& report, std::ostream& out);
void print_json(const std::vector<Listing>& plugins, std::ostream& out);
void print_json(const BuildReport& report, std::ostream& out);
void print_json(const CacheReport& report, std::ostream& out);
void print_json(const CheckReport& report, std::ostream& out);
void print_json(const BenchReport& report, std::ostream& out);
void print_json(const std::vector<Setting>& settings, std::ostream& out);
void print_json(const LockReport& report, std::ostream& out);
void print_json(const DoctorReport& report, std::ostream& out);
void print_json(const NewReport& report, std::ostream& out);
void print_json(const InspectReport& report, std::ostream& out);

}  // namespace kerndock::cli
