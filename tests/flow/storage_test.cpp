#include "xpk/flow/storage.hpp"

#include "stage.hpp"
#include "storage/examples.hpp"

namespace xpk::flow {
namespace {

using namespace test;

struct Storing : Stage {
  storage::Spec bucket = [] {
    storage::Options typed = storage::options_of_type("gcsfuse");
    typed.bucket = "my-bucket";
    return storage::spec_of(typed);
  }();
};

TEST_F(Storing, WhatIsAttachedIsListedUntilItIsDetached) {
  EXPECT_TRUE(attach_storage(run(), backend, bucket).value().is_new);
  EXPECT_FALSE(attach_storage(run(), backend, bucket).value().is_new);
  EXPECT_EQ(list_storage(run(), backend).at(0).mount_point, "/data");
  EXPECT_TRUE(detach_storage(run(), backend, "data"));
  EXPECT_THAT(list_storage(run(), backend), IsEmpty());
}

TEST_F(Storing, AnUnknownNameListsTheKnownOnes) {
  attach_storage(run(), backend, bucket);
  EXPECT_THAT(error_of([&] { detach_storage(run(), backend, "date"); }), HasSubstr("data"));
}

TEST_F(Storing, DeleteTakesNoBucketForAnInstance) {
  attach_storage(run(), backend, bucket);
  options.agrees = true;
  EXPECT_THAT(error_of([&] { delete_storage(run(), backend, "data"); }),
              HasSubstr("has no storage on an instance data"));
  EXPECT_THAT(cluster.names("Storage"), ElementsAre("data"));
}

}  // namespace
}  // namespace xpk::flow
