#pragma once

// Showing the filters on offer and their settings, as a menu and a panel of sliders would.

#include <kerndock/kerndock.hpp>

void print_filters(const kerndock::Runtime& runtime);
void print_kernel(const kerndock::KernelInfo& kernel);
