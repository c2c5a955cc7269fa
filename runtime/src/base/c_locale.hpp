#pragma once

// Keeping the host's locale away from a library that reads or writes numbers.

#include <clocale>
#include <string>

namespace kerndock {

/// Puts this thread in the "C" locale for a while, for a library that would otherwise write `1,5`
/// for 1.5. If the library changes the process's locale, that is put back too.
class CLocale {
 public:
  CLocale()
      : global_(std::setlocale(LC_ALL, nullptr)),
        c_locale_(::newlocale(LC_ALL_MASK, "C", nullptr)),
        previous_(::uselocale(c_locale_)) {}
  CLocale(const CLocale&) = delete;
  CLocale& operator=(const CLocale&) = delete;

  ~CLocale() {
    ::uselocale(previous_);
    ::freelocale(c_locale_);
    if (global_ != std::setlocale(LC_ALL, nullptr)) std::setlocale(LC_ALL, global_.c_str());
  }

 private:
  std::string global_;
  locale_t c_locale_;
  locale_t previous_;
};

}  // namespace kerndock
