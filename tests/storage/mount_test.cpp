#include "xpk/storage/mount.hpp"

#include "support/support.hpp"
#include "xpk/base/checks.hpp"

namespace xpk::storage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Json two_container_pod() {
  return Json::parse(R"({"spec": {
      "containers": [{"name": "main", "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}]},
                     {"name": "sidecar"}],
      "volumes": [{"name": "shm", "emptyDir": {}}]}})");
}

Mount claimed(const std::string& name, const std::string& path, bool readonly = false) {
  return {.origin = "storage " + name,
          .path = path,
          .readonly = readonly,
          .claim = name + "-pvc",
          .volume = name + "-pv"};
}

Json pod_with(const std::vector<Mount>& mounts) {
  Json pod = two_container_pod();
  add_mounts(pod, mounts, {"main"});
  return pod;
}

TEST(AddMounts, ChangesNothingWithoutMounts) { EXPECT_EQ(pod_with({}), two_container_pod()); }

TEST(AddMounts, MountsAClaimInTheNamedContainersOnly) {
  const Json pod = pod_with({claimed("data", "/data", true)});

  EXPECT_EQ(at(pod, "/spec/volumes/1"), Json::parse(R"({"name": "data-pv",
      "persistentVolumeClaim": {"claimName": "data-pvc", "readOnly": true}})"));
  EXPECT_EQ(at(pod, "/spec/containers/0/volumeMounts/1"),
            Json::parse(R"({"name": "data-pv", "mountPath": "/data", "readOnly": true})"));
  EXPECT_EQ(at(pod, "/spec/containers/1"), at(two_container_pod(), "/spec/containers/1"));
  EXPECT_EQ(text_at(pod, "/spec/serviceAccountName"), "xpk-sa");
  EXPECT_FALSE(pod.contains("metadata"));
}

TEST(AddMounts, AnnotatesThePodForTheDriversThatHaveASidecar) {
  std::vector<Mount> mounts = {claimed("a", "/a"), claimed("b", "/b")};
  mounts[0].type = "gcsfuse";
  mounts[1].type = "parallelstore";

  EXPECT_EQ(at(pod_with(mounts), "/metadata/annotations"), Json::parse(R"({
      "gke-gcsfuse/volumes": "true", "gke-gcsfuse/cpu-limit": "0", "gke-gcsfuse/memory-limit": "0",
      "gke-gcsfuse/ephemeral-storage-limit": "0", "gke-parallelstore/volumes": "true"})"));
}

TEST(AddMounts, GivesEachVolumeAValidNameOfItsOwn) {
  const std::string stem(62, 'x');
  const Json pod = pod_with({claimed("my.bucket", "/a"), claimed("my-bucket", "/b"),
                             claimed(stem + ".one", "/c"), claimed(stem + ".two", "/d")});

  Strings names;
  for (const Json& volume : at(pod, "/spec/volumes")) names.push_back(volume.at("name"));
  EXPECT_THAT(names,
              ElementsAre("shm", "my-bucket-pv", "my-bucket-pv-2", stem, stem.substr(1) + "-2"));
  EXPECT_TRUE(std::ranges::all_of(names, is_dns_label));
}

TEST(AddMounts, MountsOneClaimTwiceThroughOneVolume) {
  const Json pod = pod_with({claimed("data", "/in", true), claimed("data", "/out")});

  EXPECT_EQ(at(pod, "/spec/volumes").size(), 2);
  EXPECT_FALSE(flag_at(pod, "/spec/volumes/1/persistentVolumeClaim/readOnly"));
  EXPECT_TRUE(flag_at(pod, "/spec/containers/0/volumeMounts/1/readOnly"));
}

TEST(AddMounts, RefusesAPathThatTheContainerUses) {
  EXPECT_THAT(test::error_of([] { pod_with({claimed("data", "/dev/shm")}); }),
              HasSubstr("storage data cannot be mounted at /dev/shm"));
}

TEST(CheckMount, ReadsAFolderOfABucket) {
  Problems problems;
  const Json pod = pod_with({check_mount(problems, " GS://my_bucket/a/b/:/data//x/:RO").value()});

  EXPECT_THAT(test::texts_of(problems), ElementsAre());
  EXPECT_EQ(at(pod, "/spec/volumes/1"), Json::parse(R"({"name": "gs-my-bucket", "csi": {
      "driver": "gcsfuse.csi.storage.gke.io", "readOnly": true, "volumeAttributes": {
        "bucketName": "my_bucket", "mountOptions": "implicit-dirs,only-dir=a/b",
        "gcsfuseLoggingSeverity": "warning"}}})"));
  EXPECT_EQ(text_at(pod, "/spec/containers/0/volumeMounts/1/mountPath"), "/data/x");
}

TEST(CheckMount, RefusesWhatIsNotASourceAndAPath) {
  for (const char* text :
       {"data", "gs://bucket", "gs://bucket:data", "gs://bucket:/", "gs://b*t:/d",
        "gs://bucket:/d:readonly", "gs://bucket/a,b:/d", "s3://bucket:/d", "pvc://a/b:/d",
        "pvc://:/d", "bucket:/d:ro", "gs://bucket:/d:ro:ro"}) {
    Problems problems;
    check_mount(problems, text);
    EXPECT_EQ(problems.all().size(), 1) << text;
  }
}

}  // namespace
}  // namespace xpk::storage
