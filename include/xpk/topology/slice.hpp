#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "xpk/base/text.hpp"
#include "xpk/hardware/device.hpp"
#include "xpk/topology/layout.hpp"

namespace xpk::topology {

/// TensorFlow's levels of support for embedding lookups, by their numbers in a TopologyProto.
enum class EmbeddingFeature : std::uint8_t { unsupported, v1, v2 };

/// "UNSUPPORTED", "V1" or "V2".
std::string_view name_of(EmbeddingFeature feature);

/// An order of device ids that JAX has for one small slice, in place of its general rule.
struct FixedOrder {
  std::vector<int> ids;         ///< Repeated, each time from the next unused id.
  bool needs_one_axis = false;  ///< Whether it holds only if one logical axis has every device.
};

/// What the catalog knows of a slice, and a TopologyProto does not say.
struct Model {
  std::string device_type;
  /// Along x, y and z: whether the last chip is linked to the first.
  std::array<bool, 3> wraps{};
  /// Whether a chip's cores act as one device. That its core axis is then 1 is inferred from JAX.
  bool is_megacore = false;
  // For each chip, where a figure is public.
  std::optional<int> hbm_gib{};
  std::optional<int> bf16_tflops{};
  std::optional<int> ici_gb_per_second{};
  std::optional<FixedOrder> jax_order{};
};

/// One TPU slice, from the catalog or from a file.
struct Slice {
  Layout layout;
  EmbeddingFeature embedding_feature = EmbeddingFeature::unsupported;
  std::optional<int> sparse_cores{};  ///< For each chip.
  std::optional<Model> model{};
  /// The facts that no source confirms, sorted, by the keys of `xpk topology show`.
  Strings unverified{};

  bool wraps(Axis axis) const { return model && axis != core_axis && model->wraps.at(axis); }
  /// The names of those that are known to.
  Strings wrapping_axes() const;
  bool doubts(std::string_view fact) const { return has(unverified, fact); }
};

/// Works a slice out from its family's file in data/tpu/. Throws Error if it is not a TPU.
Slice slice_of(const hardware::Device& device);

}  // namespace xpk::topology
