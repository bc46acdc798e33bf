#pragma once

#include <map>

#include "xpk/cluster/gke/cloud.hpp"

/// Cluster Toolkit blueprints, from data/blueprints/.
namespace xpk::cluster {

/// The names and places of one cluster's deployment. They are upstream's, so that each tool finds
/// what the other made.
struct Deployment {
  std::string cluster;
  std::string name;    ///< The cluster's, and a hash of its project, region and name.
  std::string prefix;  ///< "PROJECT-REGION".

  static Deployment of(const gcloud::Place& place, const std::string& cluster);

  /// These are relative to the working directory.
  Path blueprint_folder() const { return Path("xpkclusters/blueprints") / prefix; }
  Path blueprint_file() const { return blueprint_folder() / (name + ".yaml"); }
  Path manifest_folder() const { return blueprint_folder() / name; }
  Path output_folder() const { return Path("xpkclusters/gcluster-out") / prefix; }
  Path terraform_folder() const { return output_folder() / name; }

  /// Where a bucket keeps the content of `blueprint_folder`. It ends in a slash.
  std::string blueprint_url(const std::string& bucket) const;
};

struct Blueprint {
  Json document;
  std::map<std::string, std::string> manifests{};  ///< The files beside it, by name.
};

/// `today` is a date such as 2030-01-31.
Blueprint make_blueprint(const Spec& spec, const Cloud& cloud, const std::string& today);

/// The blueprint of a cluster that exists, with the pool, the drivers and the authorized networks
/// that the spec wants. The rest stays to the letter: for a changed address range Terraform would
/// make every network anew, and for a changed manifest it would delete the objects in the old one.
/// Throws Error if the blueprint is for other machines.
Json revise_blueprint(Json document, const Spec& spec, const Cloud& cloud);

/// Whether a blueprint is to get the maintenance interval of the spec's reservation.
bool follows_reserved_maintenance(const Spec& spec);

/// The cluster's pool of the spec's machines, or null.
const gcloud::NodePool* find_gpu_pool(const Spec& spec, const Cloud& cloud);
/// Whether the pool has the spec's kind of capacity, and its reservation.
bool has_capacity_of(const gcloud::NodePool& pool, const Spec& spec, const Cloud& cloud);

}  // namespace xpk::cluster
