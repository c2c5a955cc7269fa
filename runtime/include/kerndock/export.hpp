#pragma once

// The visibility of the library's symbols.

/// Marks what libkerndock exports. Everything else in it is hidden.
#define KERNDOCK_API __attribute__((visibility("default")))
