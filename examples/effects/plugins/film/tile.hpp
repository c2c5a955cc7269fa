#pragma once

// A square of noise, which is repeated across a frame.

/// It is small enough to pass by value, so a call waits for no copy.
struct Tile {
  static constexpr int side = 48;

  unsigned char noise[side * side];
};
