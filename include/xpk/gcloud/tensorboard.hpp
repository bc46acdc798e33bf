#pragma once

#include "xpk/gcloud/call.hpp"

/// Calls to Vertex AI TensorBoard.
namespace xpk::gcloud {

struct Tensorboard {
  std::string region;
  std::string name;  ///< Its display name, which need not be unique.
  std::string id{};  ///< Empty while it is not known to exist.
};

plan::Step list_tensorboards(const std::string& project, const std::string& region);
/// The id of the first instance with that display name. Empty if there is none.
std::string find_tensorboard(const plan::Outcome& listing, const std::string& name);
plan::Step create_tensorboard(const std::string& project, const Tensorboard& board);
/// One of that name that exists already is no error.
plan::Step create_experiment(const std::string& project, const Tensorboard& board,
                             const std::string& name);

std::string experiment_url(const std::string& project, const Tensorboard& board,
                           const std::string& name);

}  // namespace xpk::gcloud
