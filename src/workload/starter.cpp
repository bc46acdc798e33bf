#include "xpk/workload/starter.hpp"

#include <fmt/format.h>

#include "xpk/base/checks.hpp"
#include "xpk/base/yaml.hpp"
#include "xpk/image/build.hpp"

namespace xpk::workload {
namespace {

std::string likely_command(Strings files) {
  for (const std::string name : {"train.py", "main.py", "run.py", "train.sh", "run.sh"}) {
    if (has(files, name)) return (name.ends_with(".py") ? "python3 " : "bash ") + name;
  }
  std::erase_if(files, [](const std::string& name) {
    return !name.ends_with(".py") || name == "setup.py" || !is_text(name);
  });
  return files.size() == 1 ? "python3 " + shell_quote(files.front())
                           : "echo Put your command in xpk.yaml";
}

}  // namespace

std::string Starter::spec() const {
  const std::string name =
      name_like(folder_name.substr(0, 30));  // It leaves room for a sweep's numbers.
  return fmt::format(
      R"(# A job for xpk. Each key is a flag of `xpk workload create`, and a flag overrides its key.
#   xpk try --file {file}                             runs it on this machine
#   xpk workload create --file {file} --cluster NAME  runs it on a cluster
xpk: workload create
{name}
# What bash runs on every VM, in a copy of this folder.
{command}
# The hardware of one slice, and how many slices. `xpk devices list` has the types.
{device}num-slices: 1

# The image that this folder is added to, and packages for pip to install before the command.
# base-docker-image: {base}
{requirements}requirements: requirements.txt

# env:
#   STEPS: 1000
# time-limit: 8h

# One workload for each value, two at a time.
# sweep:
#   LR: [1e-4, 3e-4, 1e-3]
# sweep-limit: 2
)",
      fmt::arg("file", starter_spec_name),
      fmt::arg("name", to_yaml({{"workload", name.empty() ? "train" : name}})),
      fmt::arg("command",
               to_yaml({{"command", command.empty() ? likely_command(files) : command}})),
      fmt::arg("device", to_yaml({{"device-type", device}})), fmt::arg("base", image::default_base),
      fmt::arg("requirements", has(files, "requirements.txt") ? "" : "# "));
}

std::string Starter::dockerignore() {
  return fmt::format(
      R"(# What stays out of the job's copy of this folder. xpk leaves out .git and credentials by itself.
{}
**/__pycache__
**/.ipynb_checkpoints
**/.mypy_cache
**/.pytest_cache
**/.venv
**/venv
)",
      image::IgnoreRules::git_line);
}

}  // namespace xpk::workload
