#pragma once

#include <map>

#include "xpk/cluster/gke/pools.hpp"
#include "xpk/gcloud/compute.hpp"

namespace xpk::cluster {

/// What Compute Engine says of the reservations that a spec names. What is not here does not exist.
/// Paths leave out the cluster's own project.
struct Stock {
  std::map<access::ReservationPath, gcloud::Reservation> reservations{};
  std::map<access::ReservationPath, gcloud::ReservationPart> parts{};
};

Stock observe_stock(plan::Executor& executor, const Spec& spec, const gcloud::Place& place);

/// The reservation of each pool to be added, or empty strings if the spec names none. Entries are
/// filled in order, and what the removed pools give back counts as free. Without a `stock`, the
/// pools are spread evenly.
///
/// Throws Error, with every cause, if the reservations do not suit the spec or lack room.
Strings assign_reservations(const Spec& spec, const gcloud::Place& place,
                            const std::optional<Stock>& stock, const PoolChanges& pools);

}  // namespace xpk::cluster
