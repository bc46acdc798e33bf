#pragma once

#include "xpk/gcloud/vpc.hpp"
#include "xpk/hardware/gpu.hpp"

/// The VPC networks of a GPU cluster. xpk marks what it makes in the description, and deletes
/// nothing that lacks both the exact name and that mark.
namespace xpk::cluster {

/// Those that exist of the networks which some GPU family would give a cluster, with all their
/// parts in its region.
struct Vpc {
  std::vector<gcloud::VpcPart> parts{};

  /// The first read, to run beside others.
  static plan::Step list(const gcloud::Place& place);
  /// Goes on from its reply. Reads no more if none of the networks exists.
  static Vpc observe(plan::Executor& executor, const gcloud::Place& place,
                     const std::string& cluster, const plan::Outcome& listing);
};

/// Makes what is missing of the networks. `has_nat` gives the primary one Cloud NAT. Returns the
/// steps that a user of the networks must follow. Throws Error if a name is too long, or belongs to
/// a cluster in another region.
plan::StepIds add_networks(plan::Plan& plan, const gcloud::Place& place, const std::string& cluster,
                           std::span<const hardware::Network> networks, const Vpc& vpc,
                           bool has_nat);

/// The flags of `clusters create` that put a cluster in its primary network.
Strings primary_network_flags(const hardware::Network& network);

/// Deletes what xpk or upstream made for the cluster. A network that holds others' subnets stays.
plan::Plan plan_network_removal(const gcloud::Place& place, const std::string& cluster,
                                const Vpc& vpc);

}  // namespace xpk::cluster
