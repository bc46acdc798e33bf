#pragma once

#include <map>

#include "xpk/gcloud/call.hpp"
#include "xpk/gcloud/place.hpp"

/// Calls to Compute Engine.
namespace xpk::gcloud {

/// Answers only if the policy exists.
plan::Step describe_policy(const Place& place, const std::string& name);
/// With `links_later`, the chips are joined into slices only when a workload asks for one.
plan::Step create_workload_policy(const Place& place, const std::string& name,
                                  const std::string& topology, bool links_later = false);

struct MachineSize {
  std::int64_t cpus = 0;
  std::int64_t memory_mib = 0;

  static MachineSize parse(const Json& reply);
};

plan::Step describe_machine_type(const Place& place, const std::string& name);

struct Reservation {
  std::string name{};
  std::string zone{};
  std::string status = "READY";
  bool is_dense = false;
  /// A specific reservation counts VMs of one machine type.
  std::string machine_type{};
  std::int64_t free_vms = 0;
  /// An aggregate one counts chips, by the last part of the accelerator's name, such as "ct5p".
  std::map<std::string, std::int64_t> free_chips{};
  std::string policy{};                ///< The placement policy that its VMs must have.
  std::string maintenance_interval{};  ///< Only the beta track tells it.
  bool can_be_named = true;     ///< Else any VM that fits takes from it, and none may ask for it.
  std::int64_t local_ssds = 0;  ///< Of each VM.

  static Reservation parse(const Json& reply);
};

plan::Step list_reservations(const std::string& project);

/// A block of a reservation, or a sub-block.
struct ReservationPart {
  std::string name;
  std::int64_t free_vms = 0;
  std::string health = "HEALTHY";

  static std::vector<ReservationPart> parse_all(const plan::Outcome& listing);
};

/// These do not answer if there is no such reservation or block.
plan::Step describe_reservation(const Place& place, const std::string& name, bool with_maintenance);
plan::Step list_blocks(const Place& place, const std::string& reservation);
plan::Step list_sub_blocks(const Place& place, const std::string& reservation,
                           const std::string& block);

/// gcloud fetches all machine types of all zones for this, which is slow.
plan::Step list_sellers(const std::string& project, const std::string& machine_type);
/// The zones in that listing, without those that have withdrawn the type.
Strings sellers_in(const plan::Outcome& listing);
plan::Step list_zones(const std::string& project);

plan::Step list_instance_groups(const std::string& project);
/// The VMs that each has or is about to have, by its name.
std::map<std::string, int> group_sizes_in(const plan::Outcome& listing);

}  // namespace xpk::gcloud
