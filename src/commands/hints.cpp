#include "xpk/commands/hints.hpp"

#include "xpk/commands/commands.hpp"

namespace xpk::commands {

Hints::Hints(std::span<const argv::Setting> typed) {
  for (const auto& [flag, value] : typed) {
    if (flag->name == "--tpu-type" || flag->name == "--device-type") device_ = value;
    if (flag->section != "Cluster") continue;
    if (flag->is_switch() && value == "true") {
      flags_[flag->name] = flag->name;
    } else {
      set(flag->name, flag->is_switch() ? "" : value);
    }
  }
}

void Hints::set(const std::string& flag, const std::string& value) {
  flags_.erase(flag);
  if (!value.empty()) flags_[flag] = flag + " " + shell_quote(value);
}

std::string Hints::command(std::string_view line) const {
  std::string result = device_.empty()
                           ? std::string(line)
                           : replace_all(std::string(line), " TYPE", " " + shell_quote(device_));
  // With only a cluster, `xpk workload delete` would mean all its workloads.
  if (flags_.empty() || !line.starts_with("xpk ") || contains(line, "--cluster") ||
      contains(line, "--help") || line == "xpk workload delete")
    return result;
  for (const Command& known : all_commands()) {
    const std::string start = "xpk " + std::string(known.name);
    if (line != start && !line.starts_with(start + " ")) continue;

    CommonOptions unused;
    const argv::Declaration declared = declare_flags(known, unused);
    const auto takes = [&](const std::string& name) {
      return declared.flags.find(name) != nullptr;
    };
    const auto would_go_elsewhere = [&](const char* name) {
      return flags_.contains(name) && !takes(name);
    };
    if (known.name == "capacity" && flags_.contains("--project") && !contains(line, "--project"))
      result += " " + flags_.at("--project");
    if (!takes("--local") ||
        std::ranges::any_of(std::array{"--context", "--kind-cluster"}, would_go_elsewhere))
      break;
    for (const char* name : {"--local", "--kind-cluster", "--context", "--cluster", "--project",
                             "--zone", "--team", "--namespace"}) {
      if (flags_.contains(name) && takes(name) && !contains(line, name))
        result += " " + flags_.at(name);
    }
    break;
  }
  return result;
}

std::string Hints::completed(std::string_view text) const {
  Strings parts;
  for (const std::string_view part : split(text, '`'))
    parts.push_back(parts.size() % 2 == 1 ? command(part) : std::string(part));
  return join(parts, "`");
}

}  // namespace xpk::commands
