#include "xpk/agent/folder.hpp"

#include "xpk/process/spawn.hpp"

namespace xpk::agent {

void clear_pods(const Folder& folder) {
  if (!std::filesystem::exists(folder.processes_lock())) return;
  // Each supervisor ends its container when the agent goes. Without a sandbox, processes can be
  // left only if their supervisor was killed too.
  const Descriptor lock = lock_file(folder.processes_lock());
  process::kill_marked(cluster_variable, folder.root.string());
  remove_folder(folder.pods());
}

}  // namespace xpk::agent
