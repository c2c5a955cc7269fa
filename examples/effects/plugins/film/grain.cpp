// Film grain. OpenSSL makes each frame's noise on the host, and a private kernel adds it.

#include <openssl/evp.h>

#include <array>
#include <kerndock/host.hpp>
#include <memory>
#include <stdexcept>

#include "tile.hpp"

namespace {

/// ChaCha20's key stream, which is the same on every machine and goes on from frame to frame.
class Noise {
 public:
  Noise() {
    const std::array<unsigned char, 32> zeros{};
    check(cipher_ ? EVP_EncryptInit(cipher_.get(), EVP_chacha20(), zeros.data(), zeros.data()) : 0);
  }

  Tile next() {
    Tile tile{};
    auto* bytes = static_cast<unsigned char*>(tile.noise);
    int count = 0;
    check(EVP_EncryptUpdate(cipher_.get(), bytes, &count, bytes, sizeof tile.noise));
    return tile;
  }

 private:
  static void check(int result) {
    if (result != 1) throw std::runtime_error("OpenSSL can't run ChaCha20");
  }

  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> cipher_{EVP_CIPHER_CTX_new(),
                                                                          EVP_CIPHER_CTX_free};
};

}  // namespace

/// With these names it is a `u8x4`, as CUDA's `uchar4` is.
struct Pixel {
  unsigned char x, y, z, w;
};

void grain(kerndock::HostCall& call, const Pixel* image, Pixel* out, int amount, int rows,
           int cols) {
  const Tile tile = call.state<Noise>().next();
  call.dispatch("add_tile", call.array(image, {rows, cols}), call.array(out, {rows, cols}), tile,
                amount);
}
