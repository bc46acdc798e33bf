#include "xpk/gcloud/tensorboard.hpp"

#include <fmt/format.h>

namespace xpk::gcloud {

plan::Step list_tensorboards(const std::string& project, const std::string& region) {
  return {.title = "List the TensorBoard instances in " + region,
          .action = query({"ai", "tensorboards", "list"}, project, {"--region=" + region})};
}

std::string find_tensorboard(const plan::Outcome& listing, const std::string& name) {
  for (const Json& instance : list_of(listing)) {
    if (text_at(instance, "/displayName") != name) continue;
    const std::string path = text_at(instance, "/name");
    return std::string(split(path, '/').back());
  }
  return "";
}

plan::Step create_tensorboard(const std::string& project, const Tensorboard& board) {
  plan::Run run = change({"ai", "tensorboards", "create"}, project,
                         {"--region=" + board.region, "--display-name=" + board.name});
  run.retry = plan::Retry::if_refused;  // A second try could make a second instance.
  return {.title = "Create TensorBoard " + board.name,
          .action = std::move(run),
          .effect = plan::Effect::add};
}

plan::Step create_experiment(const std::string& project, const Tensorboard& board,
                             const std::string& name) {
  plan::Run run = change({"beta", "ai", "tensorboard-experiments", "create", board.id}, project,
                         {"--region=" + board.region, "--tensorboard-experiment-id=" + name,
                          "--display-name=" + name});
  run.tolerated = {plan::ErrorKind::already_exists};
  return {.title = "Create TensorBoard experiment " + name,
          .action = std::move(run),
          .effect = plan::Effect::add};
}

std::string experiment_url(const std::string& project, const Tensorboard& board,
                           const std::string& name) {
  return fmt::format(
      "https://{1}.tensorboard.googleusercontent.com/experiment/"
      "projects+{0}+locations+{1}+tensorboards+{2}+experiments+{3}",
      project, board.region, board.id, name);
}

}  // namespace xpk::gcloud
