#pragma once

#include "xpk/flow/backend.hpp"
#include "xpk/storage/spec.hpp"

namespace xpk::flow {

struct Attached {
  storage::Record record;
  bool is_new;
};

/// Nothing if the user does not agree to renew the nodes.
std::optional<Attached> attach_storage(Run& run, Backend& backend, const storage::Spec& spec);

std::vector<storage::Record> list_storage(Run& run, Backend& backend);

/// False if the user declines.
bool detach_storage(Run& run, Backend& backend, const std::string& name);

/// Destroys a Filestore instance, and gives the storage that it has detached. Nothing after a no.
std::optional<Strings> delete_storage(Run& run, Backend& backend, const std::string& name);

}  // namespace xpk::flow
