#include "xpk/storage/mounting.hpp"

#include "support/support.hpp"
#include "xpk/gcloud/buckets.hpp"

namespace xpk::storage {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string pods_principal =
    "principal://iam.googleapis.com/projects/42/locations/global/workloadIdentityPools/"
    "p.svc.id.goog/subject/ns/default/sa/xpk-sa";

struct Mounts : test::Rig {
  access::Link link = {.cluster = "demo", .context = {.name = "c"}, .gke = {{"p", "r", "demo"}}};
  Needs needs;
  std::vector<Json> records;
  std::vector<Json> account = account_objects("default");

  static std::string listing(const std::vector<Json>& items) {
    return Json{{"items", items}}.dump();
  }

  void attach(const std::string& name, const std::string& type, bool auto_mount,
              bool readonly = false) {
    records.push_back(
        Record{name, type, auto_mount, "/" + name, readonly, "", name + "-pv", name + "-pvc"}
            .object("demo"));
  }

  /// Replies to reads of objects are given in the order of the reads.
  void expect_objects(const std::vector<Json>& objects) {
    runner.expect("get --ignore-not-found").prints(listing(objects));
  }

  void attach_bucket(bool readonly) {
    attach("data", "gcsfuse", true, readonly);
    Json volume = volume_identity("data-pv");
    volume["spec"]["csi"] = {{"driver", fuse.driver}, {"volumeHandle", "bkt:first"}};
    expect_objects({claim_identity("data-pvc", "default")});
    expect_objects({volume});
  }

  void expect_policy(const std::string& role, const Json& more = Json::object()) {
    Json binding = {{"role", role}, {"members", Json::array({pods_principal})}};
    binding.update(more);
    runner.expect("buckets describe gs://bkt").prints("{}");
    runner.expect("get-iam-policy gs://bkt")
        .prints(Json{{"bindings", Json::array({binding})}}.dump());
  }

  Mounting planned() {
    const std::vector replies = {test::printed(listing(account)), test::printed(listing(records))};
    return plan_mounting(needs, observe(executor, link, needs, replies), link);
  }

  std::string refusal() {
    return test::error_of([&] { planned(); });
  }
};

TEST_F(Mounts, ReadsNothingMoreAndPlansNothingWithoutStorage) {
  attach("idle", "pd", false);
  const Mounting mounting = planned();
  EXPECT_TRUE(mounting.mounts.empty());
  EXPECT_TRUE(mounting.plan.empty());
}

TEST_F(Mounts, TakesNamedAndAutomaticStorageOnceWithNoGcloud) {
  attach("auto", "pd", true);
  attach("idle", "pd", false);
  attach("named", "lustre", false);
  needs.names = {"named", "auto"};
  expect_objects({claim_identity("auto-pvc", "default"), claim_identity("named-pvc", "default")});

  EXPECT_THAT(planned().mounts, ElementsAre(testing::Field(&Mount::path, "/auto"),
                                            testing::Field(&Mount::path, "/named")));
}

TEST_F(Mounts, ListsTheKnownStorageForAnUnknownName) {
  attach("data", "pd", false);
  needs.names = {"date"};
  EXPECT_EQ(refusal(), "cluster demo has no storage date\nIt has data.");
}

TEST_F(Mounts, RefusesTwoOnOnePath) {
  attach("data", "pd", true);
  needs.one_offs = {{.origin = "--mount gs://bkt:/data", .path = "/data", .bucket = "bkt"}};
  expect_objects({claim_identity("data-pvc", "default")});
  EXPECT_THAT(refusal(),
              HasSubstr("storage data and --mount gs://bkt:/data are both mounted at /data"));
}

TEST_F(Mounts, RefusesStorageThatHasLostItsClaim) {
  attach("data", "pd", true);
  expect_objects({});
  EXPECT_THAT(refusal(), HasSubstr("storage data has lost its claim data-pvc"));
}

TEST_F(Mounts, LeavesAutomaticStorageOutOfAnotherNamespace) {
  attach("data", "pd", true);
  needs.space = "team";
  expect_objects({});
  const Mounting mounting = planned();
  EXPECT_TRUE(mounting.mounts.empty());
  EXPECT_THAT(mounting.plan.notes(), ElementsAre(HasSubstr("Storage data is not mounted")));
}

TEST_F(Mounts, AddsOnlyWhatIsMissingOfTheAccount) {
  account.pop_back();
  EXPECT_THAT(test::objects_of(planned().plan, "Set up the service account xpk-sa"),
              ElementsAre(account_objects("default").back()));
}

TEST_F(Mounts, GrantsNothingThatIsHeld) {
  attach_bucket(true);
  expect_policy("roles/storage.objectUser");
  EXPECT_TRUE(planned().plan.empty());
}

TEST_F(Mounts, GrantsWritingToAReader) {
  attach_bucket(false);
  expect_policy("roles/storage.objectViewer");
  runner.expect("projects describe p").prints(R"({"projectNumber": "42"})");
  EXPECT_THAT(
      test::argv_of(planned().plan, "Grant roles/storage.objectUser on gs://bkt to xpk-sa"),
      testing::IsSupersetOf({"--member=" + pods_principal, std::string("--condition=None")}));
}

TEST_F(Mounts, DoesNotCountAConditionalGrantAndWarnsIfItMayNotGrant) {
  attach_bucket(true);
  expect_policy("roles/storage.objectViewer", {{"condition", {{"title", "until noon"}}}});
  needs.project_number = "42";
  runner.expect("add-iam-policy-binding").fails("ERROR: (gcloud.x) HTTPError 403: no");
  EXPECT_THAT(prepare(executor, planned()),
              ElementsAre(HasSubstr("--role=roles/storage.objectViewer")));
}

TEST_F(Mounts, WarnsOfAPolicyThatItMayNotRead) {
  attach_bucket(true);
  runner.expect("buckets describe").fails("ERROR: HTTPError 403");
  runner.expect("get-iam-policy")
      .fails("ERROR: (gcloud.x) [me] does not have permission to access b");
  const Mounting mounting = planned();
  EXPECT_TRUE(mounting.plan.empty());
  EXPECT_THAT(mounting.plan.notes(),
              ElementsAre(HasSubstr("You may not read the bucket's policy")));
}

TEST_F(Mounts, RefusesAMissingBucketAndAMissingDriver) {
  Problems problems;
  needs = make_needs(problems, {.mounts = {"gs://bkt:/b"}}, "default");
  runner.expect("buckets describe").fails("ERROR: HTTPError 404");
  runner.expect("get-iam-policy").fails("ERROR: (gcloud.x) gs://bkt not found: 404.");
  runner.expect("clusters describe").prints("{}");
  EXPECT_THAT(refusal(), testing::AllOf(HasSubstr("there is no bucket gs://bkt"),
                                        HasSubstr("has no driver for buckets")));
}

TEST_F(Mounts, FollowsAOneOffClaimToItsBucket) {
  Problems problems;
  needs = make_needs(problems, {.mounts = {"pvc://mine:/m:ro"}}, "default");
  Json claim = claim_identity("mine", "default");
  claim["spec"]["volumeName"] = "theirs";
  Json volume = volume_identity("theirs");
  volume["spec"]["csi"] = {{"driver", fuse.driver}, {"volumeHandle", "bkt"}};
  expect_objects({claim});
  expect_objects({volume});
  expect_policy("roles/storage.objectViewer");
  EXPECT_EQ(planned().mounts.at(0).type, "gcsfuse");
}

TEST_F(Mounts, RefusesADiskForOneVmToAJobThatTakesSeveral) {
  Json claim = claim_identity("scratch-pvc", "default");
  claim["spec"]["accessModes"] = Json::array({"ReadWriteOnce"});
  const auto mount = [&](const char* type) {
    const Record record{"scratch", type, true, "/scratch", false, "", "scratch-pv", "scratch-pvc"};
    return plan_mounting(
        needs, {.records = {{record}}, .account = account, .claims = std::vector<Json>(1, claim)},
        link);
  };
  EXPECT_EQ(mount("pd").mounts.size(), 1);

  needs.vms = 4;
  EXPECT_THAT(test::error_of([&] { mount("pd"); }), HasSubstr("is for one VM at a time"));
  EXPECT_EQ(mount("gcpfilestore").mounts.size(), 1);
  needs.may_share_vms = true;
  EXPECT_THAT(mount("pd").plan.notes(), ElementsAre(HasSubstr("is for one VM at a time")));
}

}  // namespace
}  // namespace xpk::storage
