#pragma once

#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/place.hpp"

/// Calls to Filestore.
namespace xpk::gcloud {

/// An instance, with its first share and its first network.
struct Filestore {
  std::string project;
  std::string location;  ///< A zone or a region.
  std::string name;
  std::string tier{};
  std::string state = "READY";
  std::string share{};
  std::int64_t gibibytes = 0;
  std::string network{};  ///< A name, or "projects/P/global/networks/NAME".
  std::string address{};
  bool is_protected = false;  ///< Against deletion.
  std::string cluster{};      ///< The one for which xpk made it, if it did.

  /// "projects/P/locations/L/instances/NAME".
  std::string path() const;
};

plan::Step list_filestores(const std::string& project);
/// The instances of that name in the zone of `place` and in its region, in that order. Throws Error
/// if the listing may have missed one.
std::vector<Filestore> find_filestores(const Place& place, const std::string& name,
                                       const plan::Outcome& listing);

plan::Run create_filestore(const Filestore& instance);
/// Waits for a creation that an earlier run started.
plan::Wait await_filestore(const Filestore& instance);
plan::Run delete_filestore(const Filestore& instance);

}  // namespace xpk::gcloud
