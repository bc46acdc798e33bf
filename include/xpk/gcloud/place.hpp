#pragma once

#include <string>
#include <string_view>

#include "xpk/base/error.hpp"

namespace xpk::gcloud {

/// Where the user works.
struct Place {
  std::string project;
  std::string zone;  ///< Empty if the user named a region.
  std::string region;

  /// `location` is a zone ("us-central1-a") or a region ("us-central1").
  static Place at(std::string project, std::string_view location);

  /// The locations that a cluster of this place can have, the preferred one first.
  std::vector<std::string> locations() const;
};

bool is_zone(std::string_view text);
bool is_region(std::string_view text);
/// The region of a zone. That of a region is itself.
std::string region_of(std::string_view location);

void check_project(Problems& problems, std::string_view source, std::string_view project);
/// Accepts a zone or a region.
void check_location(Problems& problems, std::string_view source, std::string_view location);

/// One cluster, exactly.
struct ClusterRef {
  std::string project;
  std::string location;  ///< A region, or the zone of a zonal cluster.
  std::string name;

  /// The kubeconfig context that gcloud writes for it.
  std::string context() const;
};

/// A page of the Cloud console. `path` must already be fit for a URL.
std::string console_url(std::string_view project, std::string_view path);

}  // namespace xpk::gcloud
