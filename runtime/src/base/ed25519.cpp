#include "base/ed25519.hpp"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/encoding.hpp"
#include "base/fail.hpp"

namespace kerndock {
namespace {

constexpr std::size_t key_bytes = 32;

using OpenKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using OpenDigest = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;
using OpenText = std::unique_ptr<BIO, decltype(&BIO_free)>;

/// A host that uses OpenSSL too must not find our errors in its thread's queue.
struct OwnErrors {
  OwnErrors() { ERR_set_mark(); }
  OwnErrors(const OwnErrors&) = delete;
  OwnErrors& operator=(const OwnErrors&) = delete;
  ~OwnErrors() { ERR_pop_to_mark(); }
};

const unsigned char* octets(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}
unsigned char* room_in(std::string& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

void check_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  fail(Code::unsupported, "this OpenSSL can't use Ed25519: {}",
       reason != nullptr ? reason : "it gives no reason");
}

/// From one `-----BEGIN LABEL-----` to the next.
struct PemBlock {
  std::string label;
  std::string lines{};

  [[nodiscard]] OpenText open() const {
    return {BIO_new_mem_buf(lines.data(), static_cast<int>(lines.size())), BIO_free};
  }
};

/// OpenSSL's readers pass over what they weren't asked for, so they couldn't say what a file is.
std::vector<PemBlock> pem_blocks(std::string file) {
  constexpr std::string_view begin = "-----BEGIN ";
  if (file.starts_with('\x30') && file.find('\0') != std::string::npos) {
    fail(Code::bad_argument, "it is not PEM; if it is DER, `openssl pkey -inform DER` converts it");
  }
  const std::string decoded = decode_text(std::move(file));
  std::vector<PemBlock> blocks;
  for (const std::string_view untrimmed : split(decoded, '\n')) {
    // Files that are joined may each have a byte-order mark.
    const std::string line = replace_all(trim(untrimmed), "\xEF\xBB\xBF", "");
    if (line.starts_with(begin)) {
      blocks.push_back({replace_all(line.substr(begin.size()), "-----", "")});
    }
    if (!blocks.empty() && !line.empty()) blocks.back().lines.append(line).push_back('\n');
  }
  if (blocks.empty()) {
    fail(Code::bad_argument, "it holds no key in PEM, which starts with -----BEGIN");
  }
  return blocks;
}

/// `get` is OpenSSL's function for the public half or the private one.
std::string raw_key(const OpenKey& key, decltype(&EVP_PKEY_get_raw_public_key) get) {
  if (!key) fail(Code::bad_argument, "its key is damaged, or of a type that OpenSSL doesn't know");
  if (const int type = EVP_PKEY_id(key.get()); type != EVP_PKEY_ED25519) {
    fail(Code::bad_argument,
         "its key is {}, and not Ed25519; `openssl genpkey -algorithm ed25519` makes one",
         type > 0 ? OBJ_nid2ln(type) : "of another type");
  }
  std::string bytes(key_bytes, '\0');
  std::size_t size = bytes.size();
  check_openssl(get(key.get(), room_in(bytes), &size) == 1);
  return bytes;
}

/// Without this, OpenSSL would ask at the terminal.
int give_passphrase(char* room, int size, int /*is_writing*/, void* given) {
  const auto* passphrase = static_cast<const std::string*>(given);
  if (passphrase == nullptr || std::ssize(*passphrase) > size) return -1;
  std::copy(passphrase->begin(), passphrase->end(), room);
  return static_cast<int>(passphrase->size());
}

}  // namespace

std::vector<PublicKey> PublicKey::parse(std::string file) {
  const OwnErrors errors;
  std::vector<PublicKey> keys;
  for (const PemBlock& block : pem_blocks(std::move(file))) {
    if (block.label.ends_with("PRIVATE KEY")) {
      fail(Code::bad_argument,
           "it holds a private key, which should stay with whoever signs; `openssl pkey -pubout` "
           "writes the public one");
    }
    if (block.label != "PUBLIC KEY") {
      fail(Code::bad_argument, "its PEM is labelled '{:.80}', and not 'PUBLIC KEY'", block.label);
    }
    const OpenKey key(PEM_read_bio_PUBKEY(block.open().get(), nullptr, give_passphrase, nullptr),
                      EVP_PKEY_free);
    keys.push_back({raw_key(key, EVP_PKEY_get_raw_public_key)});
  }
  return keys;
}

bool PublicKey::has_signed(std::string_view message, std::string_view signature) const {
  const OwnErrors errors;
  const OpenKey key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, octets(bytes), bytes.size()),
      EVP_PKEY_free);
  const OpenDigest digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  check_openssl(key && digest &&
                EVP_DigestVerifyInit(digest.get(), nullptr, nullptr, nullptr, key.get()) == 1);
  return EVP_DigestVerify(digest.get(), octets(signature), signature.size(), octets(message),
                          message.size()) == 1;
}

PrivateKey::PrivateKey(std::string file, const std::optional<std::string>& passphrase) {
  const OwnErrors errors;
  std::vector<PemBlock> blocks = pem_blocks(std::move(file));
  const std::string first_label = blocks.front().label;
  std::erase_if(blocks, [](const PemBlock& each) { return !each.label.ends_with("PRIVATE KEY"); });
  if (blocks.empty() && first_label == "PUBLIC KEY") {
    fail(Code::bad_argument, "it holds a public key, but to sign takes the private one");
  }
  if (blocks.size() != 1) {
    fail(Code::bad_argument, "it holds {} private keys, but must hold one", blocks.size());
  }
  const PemBlock& block = blocks.front();
  if (block.label.starts_with("OPENSSH")) {
    fail(Code::bad_argument,
         "its key is in OpenSSH's format; `openssl genpkey -algorithm ed25519` makes one in PEM");
  }
  std::string given = passphrase.value_or("");
  const OpenKey key(PEM_read_bio_PrivateKey(block.open().get(), nullptr, give_passphrase,
                                            passphrase ? &given : nullptr),
                    EVP_PKEY_free);
  if (!key && block.label.starts_with("ENCRYPTED")) {
    fail(Code::bad_argument, "its key is encrypted, and {}",
         passphrase ? "the passphrase is wrong" : "needs --passphrase-file");
  }
  seed_ = raw_key(key, EVP_PKEY_get_raw_private_key);
}

std::string PrivateKey::sign(std::string_view message) const {
  const OwnErrors errors;
  const OpenKey key(
      EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, octets(seed_), seed_.size()),
      EVP_PKEY_free);
  const OpenDigest digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::string signature(signature_bytes, '\0');
  std::size_t size = signature.size();
  check_openssl(key && digest &&
                EVP_DigestSignInit(digest.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
                EVP_DigestSign(digest.get(), room_in(signature), &size, octets(message),
                               message.size()) == 1);
  return signature;
}

}  // namespace kerndock
