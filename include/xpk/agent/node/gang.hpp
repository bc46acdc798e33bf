#pragma once

#include "xpk/base/json.hpp"
#include "xpk/base/text.hpp"

namespace xpk::agent {

/// A pod among its peers. Every pod works out the same names and addresses by itself, so it knows
/// them before the others exist.
struct Gang {
  std::string uid;  ///< Of what they all belong to.
  std::string space;
  std::string subdomain{};
  std::string host;       ///< The pod's own name, without the domain.
  Strings hosts{};        ///< All that it can reach, with its own.
  Strings slice_hosts{};  ///< Those of its slice, in order.
  std::string leader{};   ///< The first of the first slice.
  std::int64_t slice = 0;
  std::int64_t slices = 1;

  /// `job` and `jobset` are null if the pod has none.
  static Gang of(const Json& pod, const Json& job, const Json& jobset);

  /// One of 127.0.0.0/8.
  std::string address_of(const std::string& name) const;
  /// "HOST.SUBDOMAIN".
  std::string full_name_of(const std::string& name) const;
  /// All that a host goes by, from the longest to the shortest.
  Strings names_of(const std::string& name) const;
  /// The content of /etc/hosts.
  std::string hosts_file() const;
};

}  // namespace xpk::agent
