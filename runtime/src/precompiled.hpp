#pragma once

// Compiled once, to shorten the build. Every file still includes what it uses.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <complex>
#include <deque>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>
