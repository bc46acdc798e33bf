#pragma once

#include <cstdint>

#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/place.hpp"

/// Calls about VPC networks and their parts.
namespace xpk::gcloud {

struct VpcPart {
  /// In the order in which they can be deleted.
  enum class Kind : std::uint8_t { router, rule, subnet, network };

  Kind kind;
  std::string name;
  std::string network;  ///< That of a network is its own name.
  std::string description{};
  std::int64_t subnets = 0;  ///< How many a network has, in all regions.

  /// "subnet demo-sub-0".
  std::string title() const;
};

/// Of the whole project or, for subnets and routers, of the region.
plan::Step list_vpc_parts(const Place& place, VpcPart::Kind kind);
std::vector<VpcPart> vpc_parts_in(const plan::Outcome& listing, VpcPart::Kind kind);

/// One that exists already is no error.
plan::Step create_vpc_part(const Place& place, const VpcPart& part, Strings flags);
/// Lets all subnets of the router's network reach the internet.
plan::Step create_nat(const Place& place, const std::string& router);
plan::Step delete_vpc_parts(const Place& place, VpcPart::Kind kind, const Strings& names);

}  // namespace xpk::gcloud
