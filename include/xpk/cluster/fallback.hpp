#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "xpk/access/capacity.hpp"
#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

/// Where `cluster create` goes when a zone has no capacity.
namespace xpk::cluster {

struct Spec;

/// As typed.
struct FallbackOptions {
  Strings zones{};
  Strings kinds{};
  std::optional<std::string> retry_for{};
};

struct Fallback {
  Strings zones{};
  std::vector<access::Capacity::Kind> kinds{};
  std::chrono::seconds retry_for{};
};

/// Nothing if no flag asks for one. The rest of `spec` must have been checked.
std::optional<Fallback> check_fallback(Problems& problems, const FallbackOptions& options,
                                       const Spec& spec);

/// A cluster has this label until all its slices stand. Until then they are xpk's to give up, and
/// so is the control plane if the value is `made_for_it`. That lets a run finish one that was
/// killed.
inline constexpr auto search_label = "xpk-failover";
inline constexpr auto made_for_it = "cluster";

/// One place to try.
struct Candidate {
  std::string zone;
  access::Capacity::Kind kind = access::Capacity::Kind::on_demand;

  /// "spot in us-east5-a".
  std::string text() const;
  friend bool operator==(const Candidate&, const Candidate&) = default;
};

/// All zones with one kind of capacity come before the next kind. `zone` is the user's own.
std::vector<Candidate> candidates_of(const Spec& spec, const std::string& zone);

struct Attempt {
  Candidate candidate;
  int tries = 0;
  std::string outcome{};  ///< Of the last, or why there was none.
};

}  // namespace xpk::cluster
