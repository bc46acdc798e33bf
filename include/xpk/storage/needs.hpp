#pragma once

#include <map>

#include "xpk/access/connector.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/storage/mount.hpp"
#include "xpk/storage/record.hpp"

/// What a job asks of storage, and what the cluster has of it.
namespace xpk::storage {

struct MountOptions {
  Strings storages{};  ///< --storage
  Strings mounts{};    ///< --mount
};

/// By default, the storage that is mounted in every job.
struct Needs {
  std::string space = kube::default_namespace;
  bool is_of_a_team = false;  ///< If so, only the storage that was attached for it counts.
  Strings names{};
  std::vector<Mount> one_offs{};
  bool uses_account = false;     ///< Whether its pods name the service account even with no mount.
  std::int64_t vms = 1;          ///< On which its pods run.
  bool may_share_vms = false;    ///< Whether they may need fewer than that.
  std::string project_number{};  ///< If the user gave it.
};

Needs make_needs(Problems& problems, const MountOptions& options, const std::string& space);

/// What is missing here is what the user may not read.
struct Stock {
  std::optional<std::vector<Record>> records{};
  std::optional<std::vector<Json>> account{};  ///< Those of `account_objects` that exist.
  std::optional<std::vector<Json>> claims{};
  std::vector<Json> volumes{};
  std::map<std::string, Strings> roles{};  ///< Of the service account, by bucket.
  std::string project_number{};            ///< Looked up only if a grant is missing.

  /// What a dry run assumes: the named storage exists and no other, and nothing is granted.
  static Stock assumed(const Needs& needs);
};

/// Whether the pods' account is among `objects`, and stands for an account of Google's.
bool acts_as_a_google_account(std::span<const Json> objects);

/// The reads that every job needs, for a caller who has others to run beside them.
std::vector<plan::Step> first_reads(const access::Link& link, const Needs& needs);
/// Takes the replies to those, and reads on only if there is something to mount. It starts gcloud
/// only for a bucket on GKE. Throws Error if a mount could never work.
Stock observe(plan::Executor& executor, const access::Link& link, const Needs& needs,
              std::span<const plan::Outcome> replies);
/// Both in one.
Stock observe(plan::Executor& executor, const access::Link& link, const Needs& needs);

/// The named storage and that which mounts itself, each once, and then the one-off mounts.
std::vector<Mount> choose_mounts(Problems& problems, const Needs& needs, const Stock& stock,
                                 const access::Link& link);

/// The role that the service account needs, by bucket, where it is not known to have it.
std::map<std::string, std::string> missing_roles(std::span<const Mount> mounts, const Stock& stock);

/// The service account, and the role and bindings that let pods find their peers.
std::vector<Json> account_objects(const std::string& space);

}  // namespace xpk::storage
