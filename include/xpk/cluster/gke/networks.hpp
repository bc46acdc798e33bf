#pragma once

#include <optional>
#include <span>

#include "xpk/gcloud/cluster.hpp"
#include "xpk/plan/executor.hpp"

/// Who can reach the control plane of a private cluster.
namespace xpk::cluster {

struct PrivacyOptions {
  bool is_private = false;
  Strings networks{};
  bool private_endpoint = false;
  std::string endpoint_subnetwork{};
  bool global_access = false;
};

/// The same, with what each flag implies, and with each network as ADDRESS/BITS.
PrivacyOptions check_privacy(Problems& problems, const PrivacyOptions& options);

/// Whether one of the networks holds the address.
bool covers(std::span<const std::string> networks, const std::string& address);

/// Whether `authorized_networks` depends on where the caller is.
bool needs_caller_address(const PrivacyOptions& privacy,
                          const std::optional<gcloud::Cluster>& cluster);

/// The networks that should be let in: those given, else the cluster's, and the caller.
Strings authorized_networks(const PrivacyOptions& privacy,
                            const std::optional<gcloud::Cluster>& cluster,
                            const std::string& caller_address);

/// Asks a service for the address that the internet sees. Empty `url` means the usual one.
plan::Step get_caller_address(const std::string& url);
/// Throws Error unless the reply is an IPv4 address.
std::string caller_address_in(const plan::Outcome& reply);

}  // namespace xpk::cluster
