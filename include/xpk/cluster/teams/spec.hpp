#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "xpk/base/error.hpp"
#include "xpk/base/text.hpp"

namespace xpk::cluster {

/// `team set`, as typed.
struct TeamOptions {
  std::string name{};
  Strings quotas{};
  std::optional<std::string> borrow{};
  std::optional<std::string> max_time{};
  Strings members{};
  Strings removed_members{};
};

/// What is to change of a team. The rest stays as it is.
struct TeamSpec {
  std::string name;
  std::map<std::string, std::int64_t> quota{};  ///< By a pool's name or device type, as typed.
  std::optional<std::optional<std::int64_t>> borrow{};
  std::optional<std::chrono::seconds> max_time{};
  Strings members{};  ///< Each is "user:ADDRESS" or "group:ADDRESS".
  Strings removed_members{};
  /// A list in a spec file is whole, so what it lacks is taken away.
  bool has_all_quotas = false;
  bool has_all_members = false;
};

/// A name that a team can have.
void check_team_name(Problems& problems, const std::string& name);

TeamSpec make_team_spec(Problems& problems, const TeamOptions& options);

}  // namespace xpk::cluster
