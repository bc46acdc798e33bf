#pragma once

#include "xpk/base/json.hpp"
#include "xpk/hardware/device.hpp"

/// xpk's part of a ClusterQueue's resource groups. All the rest is its administrator's.
namespace xpk::queueing {

/// Resources and their quotas, in order.
using Quotas = std::vector<std::pair<std::string, Json>>;

/// The hardware of a flavor that xpk or upstream named, such as 2xv5p-128.
std::optional<hardware::Device> device_of_flavor(const std::string& name);

Json resource_group(const std::string& flavor, const Quotas& quotas);

/// `groups`, in which xpk's flavor has this name and these quotas, the first of which is for the
/// hardware. Throws Error if Kueue would refuse that.
Json with_quotas(Json groups, const std::string& flavor, const Quotas& quotas);

}  // namespace xpk::queueing
