#pragma once

#include <span>

#include "xpk/access/pools.hpp"
#include "xpk/base/json.hpp"
#include "xpk/hardware/device.hpp"
#include "xpk/queueing/queues.hpp"

/// xpk's part of a ClusterQueue's resource groups. All the rest is its administrator's.
namespace xpk::queueing {

/// Resources and their quotas, in order.
using Quotas = std::vector<std::pair<std::string, Json>>;

/// The hardware of a flavor that xpk or upstream named, such as 2xv5p-128.
std::optional<hardware::Device> device_of_flavor(const std::string& name);

/// The pool's flavor among those of a queue. Empty if the queue has none for the cluster's own.
std::string flavor_of(const access::Pool& pool, std::span<const Quota> quotas);

/// `groups`, in which the flavor has these quotas, the first of which is for its hardware. It joins
/// the group that covers that. Throws Error if Kueue would refuse the result.
Json with_quotas(Json groups, const std::string& flavor, const Quotas& quotas);

/// The same for the flavor of the cluster's own hardware, which takes the place of an older one.
Json with_own_quotas(Json groups, const std::string& flavor, const Quotas& quotas);

/// A group that is left with no flavor goes too.
Json without_flavor(Json groups, const std::string& flavor);

/// The flavor's entry for a resource in `groups`, or null.
Json* find_quota(Json& groups, const std::string& flavor, const std::string& resource);

}  // namespace xpk::queueing
