#include "xpk/agent/main.hpp"

#include <unistd.h>

#include "xpk/agent/container/forward.hpp"
#include "xpk/agent/container/log.hpp"
#include "xpk/agent/container/supervisor.hpp"
#include "xpk/agent/daemons.hpp"
#include "xpk/base/error.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/process/spawn.hpp"

namespace xpk::agent {
namespace {

/// Only xpk writes these command lines, so they need none of the care that users' do.
struct Words {
  Strings operands;
  std::map<std::string, std::string> flags;
  Strings command;  ///< What follows "--".

  explicit Words(std::span<const std::string> arguments) {
    const auto end = std::ranges::find(arguments, "--");
    if (end != arguments.end()) command.assign(end + 1, arguments.end());
    for (const std::string& word : std::span(arguments.begin(), end)) {
      const std::string_view name = split(word, '=').front();
      if (word.starts_with("--")) {
        flags[std::string(name)] = word.substr(std::min(word.size(), name.size() + 1));
      } else {
        operands.push_back(word);
      }
    }
  }

  std::string operand(std::size_t index) const {
    return index < operands.size() ? operands[index] : "";
  }
};

Json kept_pods(const Folder& folder, const std::string& space, const std::string& selector) {
  Json pods = Json::array();
  std::error_code none;
  for (const auto& entry : std::filesystem::directory_iterator(folder.logs(space), none)) {
    const Path file = folder.kept_pod(space, entry.path().filename());
    if (!std::filesystem::exists(file)) continue;
    Json pod = Json::parse(read_file(file), nullptr, /*allow_exceptions=*/false);
    const auto holds = [&](std::string_view term) {
      const std::vector<std::string_view> sides = split(term, '=');
      return kube::label_of(pod, sides.front()) == sides.back();
    };
    if (std::ranges::all_of(split(selector, ','), holds)) pods.push_back(std::move(pod));
  }
  return {{"items", std::move(pods)}};
}

}  // namespace

Endpoint endpoint_of(const Folder& folder, const std::string& port) {
  return {.port = static_cast<int>(parse_integer(port).value_or(0)),
          .certificate = folder.certificate(),
          .token = read_file(folder.token_file())};
}

process::Argv agent_command(const Path& cluster_folder) {
  return {process::own_program(), agent_request, cluster_folder};
}

process::Argv node_agent_request(const Folder& folder, const std::string& port,
                                 const Isolation& isolation) {
  process::Argv argv = agent_command(folder.root);
  append(argv, {"node", port});
  if (isolation.has_sandbox()) argv.push_back(isolation.bubblewrap);
  if (isolation.has_overlays) argv.emplace_back("overlays");
  return argv;
}

int serve_request(std::span<const std::string> arguments) {
  Words words(arguments);
  const Folder folder{words.operand(0)};
  const std::string role = words.operand(1);
  const std::string subject = words.operand(2);
  const std::string space = words.flags["--namespace"];
  const std::string container = words.flags["--container"];
  const auto print = [](std::string_view text) { return write_all(STDOUT_FILENO, text); };
  if (role == "node") {
    run_node_agent(folder, endpoint_of(folder, subject),
                   {.bubblewrap = words.operand(3), .has_overlays = !words.operand(4).empty()});
  }
  if (role == "driver") run_driver(endpoint_of(folder, subject));
  if (role == "supervise") return supervise(subject);
  if (role == "port-forward") {
    const std::vector<std::string_view> ports = split(words.operands.back(), ':');
    const auto number = [](std::string_view text) {
      return static_cast<int>(parse_integer(text).value_or(0));
    };
    forward_port(folder.kept_pod(space, subject), number(ports.front()), number(ports.back()));
  }
  if (role == "exec" && !words.command.empty()) {
    return enter_container(folder.container(space, subject, container),
                           folder.log(space, subject, container), words.command);
  }
  if (role == "clear") {
    clear_pods(folder);
  } else if (role == "pods") {
    print(kept_pods(folder, space, words.flags["--selector"]).dump());
  } else if (role == "logs") {
    read_log(folder.log(space, subject, container),
             {.tail = parse_integer(words.flags["--tail"]),
              .since = words.flags["--since-time"],
              .follows = words.flags.contains("--follow")},
             print);
  } else {
    throw Error(Fault::usage, std::string(agent_request) + " is only for xpk itself");
  }
  return 0;
}

}  // namespace xpk::agent
