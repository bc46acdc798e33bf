#include "xpk/workload/pathways.hpp"

#include <fmt/format.h>

#include "xpk/workload/containers.hpp"

namespace xpk::workload {
namespace {

constexpr auto manager_address = "--resource_manager_address=$(PATHWAYS_HEAD):29001";

Json head_address(const char* name) { return from_jobset_label(name, "coordinator"); }

Json shared_tmp() {
  return {{"name", "shared-tmp"}, {"hostPath", {{"path", "/tmp"}, {"type", "DirectoryOrCreate"}}}};
}

Json listening(const char* name, const std::string& image, const std::vector<int>& ports) {
  Json container = {{"name", name}, {"image", image}, {"imagePullPolicy", "Always"}};
  for (const int port : ports) {
    container["ports"].push_back({{"containerPort", port}, {"protocol", "TCP"}});
  }
  return container;
}

/// The user's arguments come last, so that they win.
void set_arguments(Json& server, const Pathways& pathways, Strings ours, const Strings& custom) {
  ours.insert(ours.begin(),
              {fmt::format("--server_port={}", number_at(server, "/ports/0/containerPort")),
               "--gcs_scratch_location=" + pathways.scratch_url});
  append(ours, custom);
  std::ranges::transform(ours, ours.begin(), escape_for_kubernetes);
  server["args"] = ours;
}

void limit_to(Json& container, const char* cpus, const char* memory) {
  container["resources"]["limits"] = {{"cpu", cpus}, {"memory", memory}};
}

Json proxy_server(const Pathways& pathways) {
  Json proxy = listening("pathways-proxy", pathways.proxy_image, {29000});
  Strings arguments = {manager_address};
  if (pathways.elastic_slices > 0) {
    arguments.push_back(fmt::format("--num_elastic_slices={}", pathways.elastic_slices));
  }
  set_arguments(proxy, pathways, arguments, pathways.proxy_arguments);
  proxy["env"] = Json::array({head_address("PATHWAYS_HEAD")});
  limit_to(proxy, "16", "100G");
  return proxy;
}

Json resource_manager(const Spec& spec, const Pathways& pathways) {
  Json manager = listening("pathways-rm", pathways.server_image, {29001, 29002});
  set_arguments(manager, pathways,
                {"--node_type=resource_manager", fmt::format("--instance_count={}", spec.slices),
                 fmt::format("--instance_type={}:{}", spec.device.pathways_name,
                             spec.device.topology.text())},
                pathways.server_arguments);
  manager["env"] =
      Json::array({from_jobset_annotation("REPLICATED_JOB_NAME", "replicatedjob-name"),
                   from_jobset_annotation("JOBSET_NAME", "jobset-name"),
                   head_address("HOST_ADDRESS"), literal({"TPU_SKIP_MDS_QUERY", "true"})});
  limit_to(manager, "8", "32G");
  return manager;
}

Json worker_variables(const Spec& spec) {
  Variables fixed = {{"TPU_MIN_LOG_LEVEL", "0"}, {"TF_CPP_MIN_LOG_LEVEL", "0"}};
  if (spec.debug.logs) fixed = debug_log_variables();  // The TPU runtime is here, not in the head.
  append(fixed,
         Variables{{"XCLOUD_ENVIRONMENT", "GCP"}, {"MEGASCALE_GRPC_ENABLE_XOR_TRACER", "false"}});
  Json list = Json::array({
      from_jobset_annotation("JOBSET_NAME", "jobset-name"),
      from_jobset_annotation("REPLICATED_JOB_NAME", "replicatedjob-name"),
      from_jobset_label("MEGASCALE_NUM_SLICES", "replicatedjob-replicas"),
      from_jobset_label("MEGASCALE_SLICE_ID", "job-index"),
      head_address("PATHWAYS_HEAD"),
      head_address("MEGASCALE_COORDINATOR_ADDRESS"),
  });
  std::ranges::transform(fixed, std::back_inserter(list), literal);
  return list;
}

/// As an init container it starts first, and does not keep the pod from ending.
Json as_sidecar(Json container) {
  container["restartPolicy"] = "Always";
  return container;
}

}  // namespace

Json pathways_head(const Spec& spec, const Pathways& pathways) {
  const Json proxy = proxy_server(pathways);
  const Json manager = resource_manager(spec, pathways);
  if (pathways.is_headless) {
    return {{"containers", Json::array({proxy, manager})},
            {"volumes", Json::array({shared_tmp()})}};
  }
  Json main = main_container(spec);
  main.update({{"name", spec.container_name}, {"imagePullPolicy", "Always"}});
  limit_to(main, "24", "100G");
  Json pod = {{"containers", Json::array({main})}};
  mount_everywhere(pod, shared_tmp(), "/tmp");
  pod["initContainers"] = Json::array({as_sidecar(proxy), as_sidecar(manager)});
  return pod;
}

Json pathways_worker(const Spec& spec, const Pathways& pathways) {
  Json worker = listening(worker_container, pathways.server_image, {29005, 29006, 8471, 8080});
  set_arguments(worker, pathways, {manager_address}, pathways.worker_arguments);
  worker["env"] = worker_variables(spec);
  worker["resources"]["limits"][spec.device.resource()] = spec.device.chips_per_vm;
  Json pod = {{"containers", Json::array({worker})}};
  mount_everywhere(pod, shared_tmp(), "/tmp");
  add_ramdisk(pod, spec);
  if (pathways.sidecar_image.empty()) return pod;

  Json sidecar = listening(colocated_container, pathways.sidecar_image, {50051});
  sidecar["env"] = Json::array(
      {literal({"GRPC_SERVER_ADDRESS", "0.0.0.0:50051"}), literal({"PYTHONUNBUFFERED", "1"})});
  sidecar["volumeMounts"] = pod["containers"][0]["volumeMounts"];
  pod["initContainers"] = Json::array({as_sidecar(std::move(sidecar))});
  return pod;
}

}  // namespace xpk::workload
