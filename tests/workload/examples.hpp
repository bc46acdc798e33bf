#pragma once

#include "support/support.hpp"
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

}  // namespace xpk::workload
