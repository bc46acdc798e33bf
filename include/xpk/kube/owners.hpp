#pragma once

#include <string>

#include "xpk/kube/kubectl.hpp"

namespace xpk::kube {

/// Who submits a job, and whose a job is.

/// What the cluster takes the user for.
struct Account {
  std::string name{};
  bool is_shared = true;  ///< Whether it is a cluster's own key, which is nobody in particular.

  /// Does not answer on a cluster older than 1.28.
  static plan::Step ask(const Context& context);
  static Account parse(const plan::Outcome& reply);

  /// The owner of what this account submits.
  std::string person(const std::string& local_user) const;
};

/// Writes both on a JobSet or a Job. `team` may be empty.
void mark_owner(Json& job, const std::string& owner, const std::string& team);

/// Whether a job has a known owner who is not `me`.
inline bool is_anothers(const std::string& owner, const std::string& me) {
  return !owner.empty() && owner != me;
}

}  // namespace xpk::kube
