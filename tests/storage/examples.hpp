#pragma once

#include "support/support.hpp"
#include "xpk/storage/attach.hpp"

namespace xpk::storage {

/// The least that `storage attach` needs.
inline Options options_of_type(const std::string& type) {
  return {.name = "data",
          .type = type,
          .mount_point = "/data",
          .readonly = "false",
          .auto_mount = "true",
          .size = type == "gcsfuse" ? "64" : ""};
}

/// Throws Error if the options have problems.
inline Spec spec_of(const Options& options) {
  Problems problems;
  Spec spec = make_spec(problems, options);
  problems.raise(Fault::usage);
  return spec;
}

inline access::Target example_target() {
  return {.cluster = "demo", .place = gcloud::Place::at("p", "us-east5-a")};
}

inline gcloud::Filestore example_instance(const std::string& name) {
  return {.project = "p",
          .location = "us-east5",
          .name = name,
          .tier = "REGIONAL",
          .share = "vol",
          .gibibytes = 1024,
          .network = "default",
          .address = "192.0.2.7"};
}

}  // namespace xpk::storage
