#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace orrery {

// SHA-256 of bytes that arrive in pieces.
class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  // In lower-case hexadecimal. Call it once.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256(std::string_view bytes);

// The first 60 bits of a hexadecimal digest.
std::int64_t digest_prefix(std::string_view digest);

// 32 hexadecimal digits that nobody can predict.
std::string random_token();

}  // namespace orrery
