#pragma once

#include <optional>
#include <span>

#include "xpk/kube/http.hpp"
#include "xpk/process/runner.hpp"

namespace xpk::kube {

/// Has `kubectl create` print a line with the name and the uid of each object.
inline constexpr auto names_and_uids =
    R"(--output=jsonpath={.metadata.name} {.metadata.uid}{"\n"})";

/// A kubectl command as the requests that it would make. They can be made in any order.
struct Errand {
  enum class Output : std::uint8_t { nothing, reply, list, collection, name_and_uid };

  process::Argv kubectl;  ///< The program, with the flags that say which cluster.
  std::vector<HttpRequest> requests{};
  Output output = Output::reply;
  bool names_kinds = false;  ///< Whether kubectl would have looked the paths up.
  bool ignores_absence = false;

  /// Nothing unless every argument is understood.
  static std::optional<Errand> of(const process::Command& command);

  /// What kubectl would have printed, given a reply to each request. Nothing if only kubectl itself
  /// can tell, in which case it is safe to run the command.
  std::optional<process::Result> result_of(std::span<HttpReply> replies) const;
};

}  // namespace xpk::kube
