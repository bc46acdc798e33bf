#pragma once

#include "xpk/cli/session.hpp"
#include "xpk/cluster/spec.hpp"
#include "xpk/local/site.hpp"

/// `cluster create`, `list` and `delete` with --local, and the way to a local cluster.
namespace xpk::cli {

struct LocalOptions {
  bool runs = false;
  std::optional<std::string> crds{};
  std::optional<std::string> port{};
};

void bind(Flags& flags, LocalOptions& options);

/// Checks the options, then begins the session.
ExitCode create_local_cluster(Session& session, const cluster::Spec& spec,
                              const access::Target& target, const LocalOptions& options);

/// Makes a new cluster whose pods run, and leaves the user's kubeconfig alone.
void start_running_cluster(Session& session, const local::Site& site, const cluster::Spec& spec);
/// Those steps, for a dry run.
plan::Plan outline_running_cluster(const local::Site& site, const cluster::Spec& spec);

Session::Verdict delete_local_cluster(Session& session, const std::string& name);

/// Each with the status RUNNING or STOPPED.
std::vector<gcloud::Cluster> list_local_clusters(Session& session);

/// Throws Error unless the cluster runs. Like a GKE cluster's, its context becomes the current one.
access::Link connect_locally(Session& session, const std::string& name);

}  // namespace xpk::cli
