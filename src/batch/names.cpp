#include "xpk/batch/names.hpp"

#include <fmt/format.h>

#include "xpk/base/text.hpp"

namespace xpk::batch {
namespace {

/// In the letters that Kubernetes uses for generated names, which spell no words.
std::string spell(std::uint64_t number, int length) {
  constexpr std::string_view letters = "bcdfghjklmnpqrstvwxz2456789";
  std::string text;
  for (; length > 0; --length, number /= letters.size()) text += letters[number % letters.size()];
  return text;
}

}  // namespace

std::string job_name(std::uint64_t entropy) {
  return fmt::format("{}-slurm-{}", profile, spell(entropy, 5));
}

std::string assumed_job_name() { return fmt::format("{}-slurm-xxxxx", profile); }

std::string shell_name(const std::string& user, const std::string& account) {
  // FNV-1a. Every release must find the shells of the others, which std::hash does not promise.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : fmt::format("{}\n{}", user, account))
    hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{}-interactive-{}", profile, spell(hash, 10));
}

}  // namespace xpk::batch
