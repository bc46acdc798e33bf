#pragma once

#include "xpk/gcloud/call.hpp"

/// Calls that let pods use Cloud Storage.
namespace xpk::gcloud {

/// Without "gs://". It is also what keeps gcloud from reading a name as a wildcard.
bool is_bucket_name(std::string_view name);

plan::Step get_project_number(const std::string& project);
std::string project_number_of(const plan::Outcome& reply);

/// "PROJECT.svc.id.goog".
std::string workload_pool(const std::string& project);

/// A Kubernetes service account, which Workload Identity makes known to IAM.
struct PodIdentity {
  std::string project;
  std::string space;
  std::string account;

  std::string principal(const std::string& project_number) const;
  /// The roles that a policy gives it by name and with no condition.
  Strings roles_in(const Json& policy) const;
};

/// Does not answer if there is no such bucket, or the user may not read its policy.
plan::Step get_bucket_policy(const std::string& project, const std::string& bucket);
/// Does not answer then either.
plan::Step get_bucket_access(const std::string& project, const std::string& bucket);
/// Whether that shows a bucket with access lists, which lets no Kubernetes account in.
bool lacks_uniform_access(const plan::Outcome& reply);
/// The command that mends that.
std::string uniform_access_hint(const std::string& bucket);
/// Changes nothing if the member has the role.
plan::Run grant_on_bucket(const std::string& project, const std::string& bucket,
                          const std::string& member, const std::string& role);

}  // namespace xpk::gcloud
