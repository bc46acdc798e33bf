#pragma once

#include "xpk/cluster/health.hpp"
#include "xpk/flow/backend.hpp"

/// The kinds of cluster, each in a folder. Only here does a flag decide between them.
namespace xpk::backend {

/// Which cluster a command is about, as typed.
struct Choice {
  std::string cluster{};
  std::string context{};
  std::string project{};
  std::string zone{};
  bool is_local = false;
  bool is_kind = false;
  /// Where its jobs or its storage are.
  enum class Reach : std::uint8_t {
    cluster,        ///< It has none.
    team,           ///< In a team's namespace, or the default one.
    any_namespace,  ///< As for kubectl, that of --context is then the default.
  };
  Reach reach = Reach::cluster;
  // An empty one is a mistake, such as an unset variable, and must not mean the default.
  std::optional<std::string> team{};
  std::optional<std::string> space{};

  /// A command that can destroy much does not take the cluster from a forgotten setting.
  bool flag_only = false;
  bool needs_a_cluster = true;
  bool needs_a_zone = true;

  // For making a local cluster.
  bool runs = false;
  std::optional<std::string> controllers{};
  std::optional<std::string> crds{};
  std::optional<std::string> port{};
  cluster::Provisioning provisioning{};  ///< For deleting one on GKE.
};

/// Takes the project, the zone, the cluster and the team from the flags, else the environment, else
/// the settings, and adds what is wrong with them to `problems`. An empty value counts as not
/// given.
struct Chooser {
  Problems& problems;
  Choice choice;
  const Environment& environment;
  std::map<std::string, std::string> settings;

  std::unique_ptr<flow::Backend> choose() const;
  /// Whether anything says which cluster, or which kind, is meant.
  bool has_a_cluster() const;
  /// These are empty if they are left to gcloud's configuration.
  std::string project() const;
  std::string location() const;

  /// For completion, these start no program. The first gives the clusters of the chosen kind that
  /// this machine knows of, and the second the chosen one's context if there is exactly one.
  Strings known_clusters() const;
  std::optional<kube::Context> known_context() const;
};

/// Checks the programs that the chosen kind needs and, if one is named, the cluster. It raises the
/// chooser's problems first.
std::vector<cluster::Finding> examine(flow::Run& run, Chooser chooser);

}  // namespace xpk::backend
