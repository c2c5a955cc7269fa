#pragma once

#include <clocale>
#include <string>

namespace kerndock {

/// Puts this thread in the "C" locale for a while, for a library that would otherwise write `1,5`
/// for 1.5. If the library changes the process's locale, that is put back too.
class PlainLocale {
 public:
  PlainLocale()
      : global_(std::setlocale(LC_ALL, nullptr)),
        plain_(::newlocale(LC_ALL_MASK, "C", nullptr)),
        previous_(::uselocale(plain_)) {}
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;

  ~PlainLocale() {
    ::uselocale(previous_);
    ::freelocale(plain_);
    if (global_ != std::setlocale(LC_ALL, nullptr)) std::setlocale(LC_ALL, global_.c_str());
  }

 private:
  std::string global_;
  locale_t plain_;
  locale_t previous_;
};

}  // namespace kerndock
