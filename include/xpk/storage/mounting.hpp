#pragma once

#include "xpk/storage/needs.hpp"

namespace xpk::storage {

/// A job's mounts, and what must be done before it is submitted.
struct Mounting {
  std::vector<Mount> mounts{};
  /// The service account and the bucket grants, where they are missing. It has no losses.
  plan::Plan plan{};
  /// What to tell a user who may not take a step. An administrator may have seen to it otherwise.
  std::map<plan::StepId, std::string> if_denied{};
  bool has_grants = false;  ///< Whether the plan changes the policy of a bucket.
};

/// Throws Error if a mount could never work.
Mounting plan_mounting(const Needs& needs, const Stock& stock, const access::Link& link);

/// Runs the plan. Gives its notes, and one for each step that was not permitted.
Strings prepare(plan::Executor& executor, const Mounting& mounting);

}  // namespace xpk::storage
