#pragma once

constexpr float gain = 10;
