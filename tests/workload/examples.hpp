#pragma once

#include "support/support.hpp"
#include "xpk/access/connector.hpp"
#include "xpk/workload/spec.hpp"

namespace xpk::workload {

/// The least that `workload create` needs.
inline Options options_for(const std::string& device) {
  Options options;
  options.name = "train";
  options.command = "python3 train.py";
  options.device.device_type = device;
  options.image = "trainer:1";
  return options;
}

/// Throws Error if the options have problems.
inline Spec spec_of(const Options& options) {
  Problems problems;
  Spec spec = make_spec(problems, options, {});
  problems.raise(Fault::usage);
  return spec;
}

inline Spec spec_for(const std::string& device, int slices = 1) {
  Options options = options_for(device);
  options.num_slices = std::to_string(slices);
  return spec_of(options);
}

inline access::Link example_link() {
  return access::Link::assumed({.cluster = "demo", .place = gcloud::Place::at("p", "us-east5-a")});
}

/// What each item of `list` has at `path`.
inline Json each(const Json& list, std::string_view path) {
  Json values = Json::array();
  for (const Json& item : list) values.push_back(at(item, path));
  return values;
}

}  // namespace xpk::workload
