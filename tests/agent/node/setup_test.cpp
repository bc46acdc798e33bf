#include "xpk/agent/node/setup.hpp"

#include <random>

#include "agent/examples.hpp"
#include "xpk/agent/api/resources.hpp"
#include "xpk/agent/payload.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::agent {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::Pair;

struct PodSetup : testing::Test {
  /// The pod of that slice and index, with its owners stored.
  Json pod_of(Json jobset, int slice, int index) {
    payload.attach_to(jobset);
    Json job = jobs_of(jobset).at(slice);
    job["metadata"]["uid"] = "uid-of-a-job";
    objects[resource::jobsets.path_of(jobset)] = jobset;
    objects[resource::jobs.path_of(job)] = job;
    return examples::pod_of(job, index);
  }

  static Json lone_pod(const std::string& spec) {
    return {{"metadata", {{"name", "p"}, {"namespace", "default"}, {"labels", {{"team", "a"}}}}},
            {"spec", parse_yaml(spec, "pod")}};
  }

  agent::Setup plan(const Json& pod) {
    return agent::Setup::plan(pod, host, [&](const std::string& path) { return objects[path]; });
  }
  Launch launch(const Json& pod) { return plan(pod).launches.begin()->second; }

  static std::string file_of(const agent::Setup& setup, const char* name) {
    return std::ranges::find(setup.files, name,
                             [](const File& file) { return file.path.filename(); })
        ->content;
  }

  Host host{.folder = {"/state/local/demo"},
            .isolation = {"/usr/bin/bwrap"},
            .plain_path = "/state/local/demo"};
  Payload payload{.archive = "a.tar", .folder = "/app", .variables = {{"PATH", "/venv/bin"}}};
  std::map<std::string, Json> objects;
};

TEST_F(PodSetup, AWorkerLearnsItsPlaceInItsSlice) {
  const Json jobset = examples::jobset("w", "v5p-16", 2);
  const agent::Setup leader = plan(pod_of(jobset, 0, 0));
  const agent::Setup last = plan(pod_of(jobset, 1, 1));
  const Variables expected = {
      {"TPU_WORKER_ID", "1"},       {"TPU_WORKER_HOSTNAMES", "w-slice-job-1-0.w,w-slice-job-1-1.w"},
      {"MEGASCALE_SLICE_ID", "1"},  {"MEGASCALE_NUM_SLICES", "2"},
      {"JAX_NUM_CPU_DEVICES", "4"}, {"JAX_COORDINATOR_BIND_ADDRESS", leader.address + ":8476"},
      {"TPU_SKIP_MDS_QUERY", "1"},  {"JOBSET_NAME", "w"},
      {"PATH", "/venv/bin"}};
  EXPECT_THAT(last.launches.at("jax-tpu").variables, IsSupersetOf(expected));
  EXPECT_EQ(file_of(last, "hosts"), file_of(leader, "hosts"));
  EXPECT_THAT(file_of(leader, "hosts"), HasSubstr(last.address + " w-slice-job-1-1.w.default.svc"));
  EXPECT_NE(file_of(last, "boot_id"), file_of(leader, "boot_id"));
}

TEST_F(PodSetup, TwoContainersOfAVmAreTwoProcesses) {
  const agent::Setup setup = plan(pod_of(examples::jobset("w", "tpu7x-16", 1), 0, 1));
  EXPECT_THAT(setup.launches.at("jax-tpu-2").variables,
              IsSupersetOf({Pair("TPU_WORKER_ID", "3"), Pair("JAX_NUM_CPU_DEVICES", "4")}));
}

TEST_F(PodSetup, TheUsersVariablesWinExceptOverThePlatform) {
  const Json jobset = examples::jobset("w", "v5p-8", 1, [](auto& options) {
    options.env = {"JAX_PLATFORMS=tpu", "PYTHONPATH=/app/src", "HOME=/app", "HTTP_PROXY=http://p",
                   "NO_PROXY=a"};
  });
  EXPECT_THAT(
      launch(pod_of(jobset, 0, 0)).variables,
      IsSupersetOf({Pair("JAX_PLATFORMS", "cpu"), Pair("PYTHONPATH", "/.xpk/python:/app/src"),
                    Pair("HOME", "/app"), Pair("no_proxy", "127.0.0.0/8,.w,a")}));
}

TEST_F(PodSetup, AGpuPodLosesTheSidecarOfItsNetwork) {
  const agent::Setup setup = plan(pod_of(examples::jobset("w", "h100-80gb-8", 1), 0, 0));
  ASSERT_EQ(setup.launches.size(), 1);
  EXPECT_THAT(setup.launches.begin()->second.variables, Contains(Pair("JAX_NUM_CPU_DEVICES", "8")));
  EXPECT_THAT(setup.folders, Contains("/state/local/demo/volumes/nodes/node-0/run/tcpx"));
}

TEST_F(PodSetup, VariablesComeFromFieldsConfigMapsAndSecrets) {
  objects["/api/v1/namespaces/default/configmaps/map"] = {{"data", {{"A", "1"}}}};
  objects["/api/v1/namespaces/default/secrets/hub"] = {{"data", {{"token", "czNjcmV0"}}}};
  const Launch got = launch(lone_pod(R"x(
      containers:
        - name: c
          command: [echo, "$(TOKEN) $$(TOKEN) $(NONE)"]
          resources: {limits: {cpu: 1500m}}
          envFrom: [{prefix: X_, configMapRef: {name: map}}, {secretRef: {name: none, optional: true}}]
          env:
            - {name: TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token}}}
            - {name: ABSENT, valueFrom: {configMapKeyRef: {name: map, key: B, optional: true}}}
            - {name: TEAM, valueFrom: {fieldRef: {fieldPath: "metadata.labels['team']"}}}
            - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
            - {name: BOTH, value: "$(X_A)$(TEAM)$(LATER)"}
            - {name: LATER, value: z})x"));
  EXPECT_EQ(got.argv.back(), "s3cret $(TOKEN) $(NONE)");
  EXPECT_THAT(got.variables, IsSupersetOf({Pair("BOTH", "1a$(LATER)"), Pair("CPUS", "2")}));
  EXPECT_THAT(got.variables.at("IP"), ContainsRegex("^127\\."));
  EXPECT_FALSE(got.variables.contains("ABSENT"));
}

TEST_F(PodSetup, WhatIsMissingIsNamed) {
  const auto complaint = [&](const std::string& spec) {
    return test::error_of([&] { plan(lone_pod(spec)); });
  };
  objects["/api/v1/namespaces/default/secrets/hub"] = {{"data", Json::object()}};
  EXPECT_THAT(complaint("containers: [{name: c, env: [{name: A, valueFrom: {secretKeyRef: {name: "
                        "hub, key: k}}}]}]"),
              HasSubstr("couldn't find key k in Secret default/hub"));
  EXPECT_THAT(complaint("volumes: [{name: v, secret: {secretName: other}}]"),
              HasSubstr(R"(secret "other" not found)"));
  EXPECT_THAT(complaint("containers: [{name: c}]"), HasSubstr("has no command"));
}

TEST_F(PodSetup, NoVolumeLeadsOutOfTheClustersFolder) {
  const agent::Setup setup = plan(lone_pod(R"(
      nodeName: n
      volumes:
        - {name: host, hostPath: {path: /../../etc}}
        - name: bucket
          csi: {driver: gcsfuse.csi.storage.gke.io, volumeAttributes: {bucketName: b, mountOptions: "x,only-dir=../../.."}}
      containers:
        - {name: c, command: [a], volumeMounts: [{name: host, mountPath: /h}, {name: bucket, mountPath: /b, subPath: ../s}]})"));
  EXPECT_THAT(setup.folders, IsSupersetOf({Path("/state/local/demo/volumes/nodes/n/etc"),
                                           Path("/state/local/demo/volumes/buckets/b/s")}));
}

TEST_F(PodSetup, APlainProcessGetsFoldersAndAddressesInPlaceOfMountsAndNames) {
  host.isolation = {};
  const Json jobset = examples::jobset("w", "n2-standard-32-2", 1, [](auto& options) {
    options.command = "python3 /app/train.py /apple";
  });
  const agent::Setup leader = plan(pod_of(jobset, 0, 0));
  const Launch got = launch(pod_of(jobset, 0, 1));
  const std::string app =
      "/state/local/demo/pods/default/w-slice-job-0-1-abcde/containers/jax-tpu/app";
  EXPECT_EQ(got.folder, app);
  EXPECT_THAT(got.argv, Contains("python3 " + app + "/train.py /apple"));
  EXPECT_EQ(got.variables.at("JAX_COORDINATOR_ADDRESS"), leader.address);
}

TEST(Translate, ReplacesOnlyWholePathsAndNames) {
  const Aliases aliases = {{"/data", "D"}, {"/data/deep", "E"}, {"a-0.a", "1"}};
  EXPECT_EQ(translate("/data --out=/data/x:/data/deep/y '/data'", aliases), "D --out=D/x:E/y 'D'");
  EXPECT_EQ(translate("${X:-/data/x} file:///data", aliases), "${X:-D/x} file://D");
  EXPECT_EQ(translate("tcp://a-0.a:80,a-0.a", aliases), "tcp://1:80,1");
  for (const char* text : {"/database", "gs://data", "$HOME/data", "${X}/data", "~/data", "./data",
                           "aa-0.a", "a-0.ab"})
    EXPECT_EQ(translate(text, aliases), text);
}

TEST(Expand, UndoesTheEscapeOfAnyText) {
  std::mt19937 random(15);  // NOLINT(cert-*): the test is to be repeatable.
  constexpr std::string_view letters = "$$()A ";
  for (int round = 0; round < 2000; ++round) {
    std::string text;
    while (random() % 12 != 0) text += letters[random() % letters.size()];
    ASSERT_EQ(expand(workload::escape_for_kubernetes(text), {}), text);
  }
}

TEST(Sandbox, MakesAMountPointThatAReadOnlyFolderLacksAndFollowsLinksWithinTheRoot) {
  const TemporaryFolder root;
  for (const char* folder : {"usr/bin", "run/old", "var", "tmp"})
    std::filesystem::create_directories(root.path() / folder);
  std::filesystem::create_symlink("/run", root.path() / "var/run");
  const std::string line = join(
      in_sandbox({"bwrap"},
                 {.root = root.path(),
                  .mounts = {{"/s/b", "/tmp/b"}, {"/s/a", "/var/run/new", true}, {"/s/t", "/tmp"}}},
                 {"true"}),
      " ");
  const std::string from = "--ro-bind-try " + root.path().string();
  EXPECT_THAT(line, HasSubstr("--dir /run " + from + "/run/old /run/old " + from + "/usr /usr " +
                              from + "/var /var --proc"));
  EXPECT_THAT(line, HasSubstr("--bind /s/t /tmp --bind /s/b /tmp/b --ro-bind /s/a /run/new"));
  EXPECT_THAT(line, Not(HasSubstr("--tmpfs")));
}

}  // namespace
}  // namespace xpk::agent
