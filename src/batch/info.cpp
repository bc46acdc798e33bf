#include "xpk/batch/info.hpp"

#include <fmt/format.h>

#include "xpk/base/yaml.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::batch {
namespace {

plan::Step get_config_map(const monitor::Subject& subject) {
  return kube::get_path(
      subject.link.context, "the job's variables",
      fmt::format("/api/v1/namespaces/{}/configmaps/{}", subject.space, subject.name));
}

/// Upstream's jobs keep their variables in another file than ours, so all but the script count.
Strings variables_in(const Json& config_map) {
  constexpr std::string_view keyword = "export ";
  Strings variables;
  for (const auto& [key, file] : at(config_map, "/data").items()) {
    if (key == "script" || key == "entrypoint.sh") continue;
    const std::string text = text_at(file, "");
    for (const std::string_view line : lines(text)) {
      if (line.starts_with("export SLURM_")) variables.emplace_back(line.substr(keyword.size()));
    }
  }
  return variables;
}

Json pods_with_keys(const Info& info, const char* name, const char* status) {
  Json pods = Json::array();
  for (const monitor::Pod& pod : info.pods) pods.push_back({{name, pod.name}, {status, pod.phase}});
  return pods;
}

}  // namespace

Info Info::of(const monitor::Status& status, const Json& config_map,
              std::vector<monitor::Pod> pods) {
  Info info{.job = Job::parse(status.jobset.object),
            .labels = at(status.jobset.object, "/metadata/labels"),
            .pods = std::move(pods),
            .variables = variables_in(config_map)};
  if (info.job.state == kube::WorkloadState::queued) info.job.learn_from(status.summary());
  for (const Json& mount :
       at(status.jobset.object, "/spec/template/spec/containers/0/volumeMounts")) {
    info.mounts.push_back(mount);
  }
  return info;
}

Info read_info(plan::Executor& executor, const monitor::Subject& subject) {
  const std::optional<monitor::Status> status = monitor::read_status(executor, subject);
  if (!status || !at(status->jobset.object, "/metadata/labels").contains(kube::label::profile)) {
    throw Error(Fault::failure,
                {no_such_job(subject.name, read_jobs(executor, subject.link.context, subject.space),
                             subject.link.cluster)});
  }
  return Info::of(*status, kube::reply_of(executor.read(get_config_map(subject))),
                  monitor::read_pods(executor, subject, status->jobset, {}));
}

plan::Plan outline_info(const monitor::Subject& subject) {
  return monitor::outline_status(subject).then(
      plan::Plan({get_config_map(subject),
                  kube::get_page(subject.link.context, monitor::pod_collection(subject, {}))}));
}

std::string as_text(const Info& info) {
  std::vector<std::pair<std::string, Json>> entries = {
      {"Job name", info.job.name},
      {"Script name", info.job.script},
      {"Profile", info.job.profile},
      {"Labels", info.labels},
      {"Mounts", info.mounts},
      {"Pods", pods_with_keys(info, "Name", "Status")},
      {"Entrypoint environment variables template", info.variables},
      {"State", kube::name_of(info.job.state)}};
  if (!info.job.message.empty()) entries.emplace_back("Message", info.job.message);
  std::string text;
  // The emitter would sort the keys, and quote them where scripts look for them bare.
  for (const auto& [key, value] : entries) text += key + to_yaml({{"k", value}}).substr(1);
  return text;
}

Json as_json(const Info& info) {
  Json mounts = Json::array();
  for (const Json& mount : info.mounts) {
    mounts.push_back({{"name", text_at(mount, "/name")},
                      {"path", text_at(mount, "/mountPath")},
                      {"readonly", flag_at(mount, "/readOnly")}});
  }
  Json document = json_of(info.job);
  document.update({{"labels", info.labels},
                   {"mounts", std::move(mounts)},
                   {"pod_statuses", pods_with_keys(info, "name", "status")},
                   {"variables", info.variables}});
  return document;
}

}  // namespace xpk::batch
