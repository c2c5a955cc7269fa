#include "registry/requirement_order.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "registry/linkage.hpp"

namespace kerndock::registry {
namespace {

class RequirementOrder {
 public:
  RequirementOrder(Discovered& found, const Log& log) : found_(found), log_(log) {}

  void run() && {
    std::vector<Discovered::Found> all = std::exchange(found_.plugins, {});
    std::vector<std::string> names;
    for (Discovered::Found& each : all) {
      waiting_[names.emplace_back(each.plugin->manifest().name)] = &each;
    }
    for (const std::string& name : names) place(name);
  }

 private:
  void place(const std::string& name) {
    const std::vector circle(std::ranges::find(path_, name), path_.end());
    for (std::size_t first = 0; first < circle.size(); ++first) {
      std::vector<std::string>& own = circles_[circle[first]] = circle;
      std::rotate(own.begin(), own.begin() + static_cast<std::ptrdiff_t>(first), own.end());
    }
    const auto waiting = waiting_.extract(name);
    if (waiting.empty()) return;
    Discovered::Found& found = *waiting.mapped();
    path_.push_back(name);
    for (const manifest::Requirement& other : found.plugin->manifest().requirements) {
      place(other.plugin);
    }
    path_.pop_back();
    if (!circles_.contains(name)) return found_.plugins.push_back(std::move(found));
    const std::string problem =
        text("{}: {}", found.plugin->location(), describe_circle(circles_[name]));
    log_.warn("leaving out {}", found_.leave_out(found.is_asked_for, problem));
  }

  Discovered& found_;
  const Log& log_;
  std::unordered_map<std::string, Discovered::Found*> waiting_;
  std::vector<std::string> path_;
  /// For each plugin that is in one, starting from it.
  std::unordered_map<std::string, std::vector<std::string>> circles_;
};

}  // namespace

void order_by_requirements(Discovered& found, const Log& log) {
  RequirementOrder(found, log).run();
}

}  // namespace kerndock::registry
