#pragma once

#include "xpk/plan/executor.hpp"

/// What kubectl answers. A read that did not answer holds nothing. One that printed something of
/// another shape is an Error, and never "none".
namespace xpk::kube {

/// The reply to a read, or null.
Json reply_of(const plan::Outcome& outcome);

/// The objects in the reply to `get_objects`, or to the read of one object.
std::vector<Json> objects_of(const plan::Outcome& outcome);

/// The objects in the reply to the read of a list.
std::vector<Json> items_of(const plan::Outcome& outcome);
/// The first of those, or null.
Json first_item_of(const plan::Outcome& outcome);
/// How many objects the whole list has, from its first page. The list must have no selector.
std::int64_t length_of(const plan::Outcome& first_page);

}  // namespace xpk::kube
