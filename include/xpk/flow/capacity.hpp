#pragma once

#include <vector>

#include "xpk/flow/run.hpp"
#include "xpk/supply/offers.hpp"

namespace xpk::flow {

/// All the ways to meet the need, the best first. What cannot be read is a warning, and is unknown
/// in the result. Throws Error if that leaves no zone at all.
std::vector<supply::Offer> find_capacity(Run& run, const supply::Need& need);

}  // namespace xpk::flow
