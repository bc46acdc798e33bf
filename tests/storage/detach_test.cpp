#include "xpk/storage/detach.hpp"

#include "examples.hpp"
#include "xpk/storage/volumes.hpp"

namespace xpk::storage {
namespace {

struct Detach : testing::Test {
  Inventory inventory;
  kube::Context context = {.name = "c"};

  /// Gives its volume.
  Json& attach(const std::string& name, const std::string& instance) {
    Options options = options_of_type("gcpfilestore");
    options.name = name;
    const Spec spec = spec_of(options);
    inventory.records.push_back(spec.record);
    const std::vector<Json> objects =
        filestore_objects(spec, example_instance(instance), "default");
    append(inventory.objects, {objects[2], objects[1]});
    return inventory.objects.back();
  }
  plan::Plan planned() const { return plan_detach({"fs"}, inventory, context); }

  static std::string losses_of(const plan::Plan& plan) {
    std::string text;
    for (const plan::Step& step : plan.steps()) text += step.loss;
    return text;
  }
};

TEST_F(Detach, AsksOnlyIfAPodThatHasNotEndedUsesTheClaim) {
  attach("fs", "fs");
  inventory.tenants = {{.name = "old", .phase = Tenant::Phase::ended, .claims = {"fs-pvc"}},
                       {.name = "other", .claims = {"fs-pvc2"}}};
  EXPECT_EQ(losses_of(planned()), "");

  inventory.tenants.push_back({.name = "train-0", .claims = {"fs-pvc"}});
  EXPECT_THAT(losses_of(planned()), testing::HasSubstr("in use by 1 pod: train-0."));
  EXPECT_THAT(test::titles(planned()),
              testing::Each(testing::Not(testing::StartsWith("Free claim"))));
}

TEST_F(Detach, KeepsKubernetesFromDestroyingTheData) {
  attach("fs", "fs")["spec"]["persistentVolumeReclaimPolicy"] = "Delete";
  EXPECT_TRUE(test::follows(planned(), "Remove claim fs-pvc", "Have volume fs-pv keep its data"));
}

TEST_F(Detach, LeavesAClaimThatOtherStorageHasToo) {
  attach("fs", "fs");
  inventory.records.push_back({.name = "twin", .volume = "fs-pv", .claim = "fs-pvc"});
  EXPECT_EQ(test::titles(planned()), Strings{"Remove storage fs"});
}

TEST_F(Detach, FindsAnInstancesStorageByItsWholeNameInBothSpellings) {
  attach("one", "fs");
  attach("two", "fs2");
  attach("three", "fs")["spec"]["csi"]["volumeHandle"] = "modeInstance/us-east5/fs/vol";
  attach("fs", "fs2")["spec"]["csi"]["volumeHandle"] = "modeInstance/us-east5/fs2/vol";
  EXPECT_EQ(inventory.attached_to(example_instance("fs")), (Strings{"one", "three"}));
}

TEST_F(Detach, DeletingAlwaysAsksAndComesLast) {
  EXPECT_THAT(losses_of(plan_delete(example_instance("fs"), {&inventory, 1}, context)),
              testing::HasSubstr("fs in us-east5 (1024 GiB, REGIONAL) is destroyed"));
  attach("home", "fs");
  EXPECT_TRUE(test::follows(plan_delete(example_instance("fs"), {&inventory, 1}, context),
                            "Delete Filestore instance fs", "Remove storage home"));
}

TEST_F(Detach, AProtectedInstanceIsNotEvenDetached) {
  gcloud::Filestore instance = example_instance("fs");
  instance.is_protected = true;
  EXPECT_THAT(test::error_of([&] { plan_delete(instance, {&inventory, 1}, context); }),
              testing::HasSubstr("protected from deletion"));
}

TEST_F(Detach, KeepsTheDataOfAnotherVolumeThatTheClaimIsBoundTo) {
  Json other = attach("fs", "fs");
  other["metadata"]["name"] = "made-on-demand";
  other["spec"]["persistentVolumeReclaimPolicy"] = "Delete";
  inventory.objects.front()["spec"]["volumeName"] = "made-on-demand";
  inventory.objects.push_back(other);
  EXPECT_TRUE(
      test::follows(planned(), "Remove claim fs-pvc", "Have volume made-on-demand keep its data"));
  EXPECT_THAT(test::titles(planned()),
              testing::Not(testing::Contains("Remove volume made-on-demand")));
}

TEST_F(Detach, LeavesAVolumeThatAnotherClaimHas) {
  attach("fs", "fs")["spec"]["claimRef"] = {{"namespace", "theirs"}, {"name", "fs-pvc"}};
  EXPECT_THAT(test::titles(planned()), testing::Contains("Remove claim fs-pvc"));
  EXPECT_THAT(test::titles(planned()), testing::Not(testing::Contains("Remove volume fs-pv")));
}

}  // namespace
}  // namespace xpk::storage
