#include "pod_run.hpp"

#include <fmt/format.h>

#include "xpk/agent/api/resources.hpp"
#include "xpk/agent/daemons.hpp"
#include "xpk/base/error.hpp"
#include "xpk/kube/objects.hpp"

namespace xpk::agent {
namespace {

/// A full disk or a file that cannot be removed must not keep a pod's end from being reported.
template <typename Action>
void try_on_disk(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    log_line(error.what());
  }
}

/// The token is never renewed, and is good only for as long as the pod exists.
std::optional<ApiAccess> access_for(const Json& pod, Client& client) {
  if (!asks_for_a_token(pod)) return std::nullopt;
  const Json request = {{"expirationSeconds", std::chrono::seconds(std::chrono::years(1)).count()},
                        {"boundObjectRef",
                         {{"apiVersion", "v1"},
                          {"kind", "Pod"},
                          {"name", kube::name_of(pod)},
                          {"uid", kube::uid_of(pod)}}}};
  const Reply reply =
      client.call({.method = "POST",
                   .path = resource::accounts.path(kube::space_of(pod),
                                                   text_at(pod, "/spec/serviceAccountName")) +
                           "/token",
                   .body = {{"spec", request}}});
  if (!reply.succeeded()) throw Error(Fault::failure, "cannot get its token: " + reply.complaint());
  return ApiAccess{.token = text_at(reply.body, "/status/token"),
                   .certificate = read_file(client.endpoint().certificate),
                   .port = client.endpoint().port};
}

}  // namespace

Json Node::report(const Json& pod, const Json& status) {
  try_on_disk([&] {
    const Path kept = host.folder.kept_pod(kube::space_of(pod), kube::name_of(pod));
    const Json copy = {{"metadata", at(pod, "/metadata")},
                       {"spec", {{"nodeName", at(pod, "/spec/nodeName")}}},
                       {"status", status}};
    std::filesystem::create_directories(kept.parent_path());
    write_file(kept, copy.dump(-1, ' ', false, Json::error_handler_t::replace), 0600);
  });
  // With the uid, the patch cannot reach a later pod of the same name.
  const std::string path = resource::pods.path_of(pod);
  Reply reply =
      client.call({.method = "PATCH",
                   .path = path + "/status",
                   .body = {{"metadata", {{"uid", kube::uid_of(pod)}}}, {"status", status}},
                   .content_type = "application/strategic-merge-patch+json"});
  if (reply.succeeded()) return std::move(reply.body);
  if (kube::uid_of(client.get(path)) != kube::uid_of(pod)) return nullptr;
  throw Error(Fault::failure, fmt::format("cannot report on {}: {}", path, reply.complaint()));
}

PodRun::PodRun(Node& node, const Json& pod) : node_(node), pod_(pod), lifecycle_(pod, wall_time()) {
  // They are of an earlier pod that had this name.
  try_on_disk(
      [&] { remove_folder(node.host.folder.logs(kube::space_of(pod)) / kube::name_of(pod)); });
}

PodRun::~PodRun() {
  try_on_disk(
      [&] { remove_folder(node_.host.folder.pod(kube::space_of(pod_), kube::name_of(pod_))); });
}

void PodRun::follow(const Objects& pods, const Objects& nodes) {
  const std::string node_uid =
      kube::uid_of(find_in(nodes, key_of("", text_at(pod_, "/spec/nodeName"))));
  if (node_uid_.empty()) node_uid_ = node_uid;
  if (node_uid != node_uid_) lifecycle_.lose_node(wall_time());

  const Json& stored = find_in(pods, key_of(pod_));
  // Even one that is deleted by force gets a moment, as it does from a kubelet.
  std::chrono::seconds grace(2);
  if (kube::uid_of(stored) == kube::uid_of(pod_) && !has_final_phase(stored)) {
    if (!kube::is_being_deleted(stored)) return;
    grace = std::max(
        grace, std::chrono::seconds(number_at(stored, "/metadata/deletionGracePeriodSeconds")));
  }
  lifecycle_.stop(wall_time() + grace);
}

void PodRun::take_exit(pid_t pid, int code) {
  const auto found =
      std::ranges::find(supervisors_, pid, [](const auto& entry) { return entry.second.pid(); });
  if (found == supervisors_.end()) return;
  lifecycle_.exited(found->first, code, wall_time());
  supervisors_.erase(found);
}

void PodRun::advance(Alarm& alarm) {
  using enum Lifecycle::Order::Kind;
  std::string obstacle;  // What keeps one container from starting also keeps those after it.
  for (const auto& [kind, container] : lifecycle_.advance(wall_time(), alarm)) {
    if (kind == terminate) supervisors_.at(container).terminate();
    if (kind == kill) supervisors_.at(container).kill();
    if (kind != start) continue;
    try {
      if (obstacle.empty()) this->start(container);
    } catch (const std::exception& error) {
      obstacle = error.what();
    }
    if (!obstacle.empty()) lifecycle_.hold_back(container, obstacle, wall_time());
  }
  if (!obstacle.empty()) alarm.set(wall_time());
}

void PodRun::start(const std::string& container) {
  const Folder& folder = node_.host.folder;
  if (address_.empty()) {
    const Setup setup = Setup::plan(
        pod_, node_.host, [&](const std::string& path) { return node_.client.get(path); },
        access_for(pod_, node_.client));
    setup.write(pod_, folder);
    address_ = setup.address;
  }
  const std::string space = kube::space_of(pod_);
  const std::string pod_name = kube::name_of(pod_);
  supervisors_.try_emplace(container, folder, folder.container(space, pod_name, container),
                           folder.log(space, pod_name, container), node_.processes_lock.get());
}

void PodRun::report(Cache& pods) {
  Json status = lifecycle_.status();
  if (!address_.empty()) status.update({{"podIP", address_}, {"hostIP", "127.0.0.1"}});
  if (status == reported_) return;
  if (Json stored = node_.report(pod_, status); !stored.is_null()) pods.take(std::move(stored));
  reported_ = std::move(status);
}

void PodRun::add_supervisors(std::set<pid_t>& to) const {
  for (const auto& [container, supervisor] : supervisors_) to.insert(supervisor.pid());
}

}  // namespace xpk::agent
