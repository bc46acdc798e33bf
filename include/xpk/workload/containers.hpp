#pragma once

#include "xpk/base/json.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::workload {

/// The names of the containers that run the user's command.
Strings main_container_names(const Spec& spec);

/// A pod spec with only its `containers` and their `volumes`.
Json containers_and_volumes(const Spec& spec);

/// A container that runs the user's command, as yet without its name, resources and mounts.
Json main_container(const Spec& spec);

/// Variables that take their value from the pod's `jobset.sigs.k8s.io/KEY`.
Json from_jobset_annotation(const char* name, std::string_view key);
Json from_jobset_label(const char* name, std::string_view key);
Json literal(const Variable& variable);

/// What --enable-debug-logs sets.
Variables debug_log_variables();

/// Gives a pod spec the volume, and each of its containers a mount of it.
void mount_everywhere(Json& pod, const Json& volume, const std::string& path);
/// Does that for --ramdisk-directory, if it is given.
void add_ramdisk(Json& pod, const Spec& spec);

}  // namespace xpk::workload
