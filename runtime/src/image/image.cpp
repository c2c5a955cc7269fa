#include "image/image.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace kerndock::image {

bool Image::has_code() const {
  const auto is_there = [](const Symbol& symbol) { return symbol.absent_because.empty(); };
  return absent_because.empty() &&
         (symbols.empty() || std::any_of(symbols.begin(), symbols.end(), is_there));
}

const Symbol* Image::find(std::string_view name) const {
  for (const Symbol& symbol : symbols) {
    if (symbol.name == name) return &symbol;
  }
  return nullptr;
}

std::string Image::label() const {
  switch (kind) {
    case ImageKind::cubin: return target + " cubin";
    case ImageKind::ptx: return target + " PTX";
    case ImageKind::cpu: return "CPU code";
    case ImageKind::unopened: return "library";
    case ImageKind::host: break;
  }
  return "host code";
}

void Image::own(std::string bytes) {
  const auto kept = std::make_shared<const std::string>(std::move(bytes));
  data = *kept;
  owner = kept;
}

std::string_view before_linking(std::string_view name) {
  const std::size_t last = name.find_last_not_of("0123456789");
  const bool is_numbered =
      last != name.npos && last != 0 && name[last] == '$' && last + 1 != name.size();
  return is_numbered ? name.substr(0, last) : name;
}

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::string own(before_linking(name));
  const std::unique_ptr<char, decltype(&std::free)> readable(
      abi::__cxa_demangle(own.c_str(), nullptr, nullptr, nullptr), &std::free);
  return readable != nullptr ? readable.get() : name;
}

}  // namespace kerndock::image
