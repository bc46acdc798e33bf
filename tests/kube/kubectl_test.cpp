#include "xpk/kube/kubectl.hpp"

#include "support/support.hpp"
#include "xpk/kube/kubeconfig.hpp"
#include "xpk/kube/objects.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::kube {
namespace {

using plan::ErrorKind;
using testing::ElementsAre;
using testing::Pair;

plan::Failure failure_of(const std::string& err) {
  return plan::diagnose(kubectl({"c"}, {}), {.code = 1, .err = err});
}

TEST(Kubectl, NeverFallsBackOnTheCurrentContext) {
  EXPECT_THAT(kubectl({"c"}, {"get", "pods"}).argv,
              ElementsAre("kubectl", "--context=c", "get", "pods"));
  EXPECT_THROW(kubectl({""}, {"get", "pods"}), std::logic_error);
}

TEST(Kubectl, SortsErrorsByTheirRemedy) {
  const std::map<std::string, ErrorKind> kinds = {
      {R"(Error from server (InternalError): failed calling webhook "x": connection refused)",
       ErrorKind::not_ready},
      {R"(error: no matches for kind "JobSet" in version "v1alpha2")", ErrorKind::not_ready},
      {R"(Error from server (Forbidden): admission webhook "x" denied the request: EOF)",
       ErrorKind::other},
      {R"x(The Job "a" is invalid: command: "cat <<EOF (NotFound)")x", ErrorKind::other},
      {R"(Error from server (NotFound): jobsets "a" not found)", ErrorKind::not_found},
      {R"(Error from server (AlreadyExists): "a" already exists)", ErrorKind::already_exists},
      {"error: You must be logged in to the server (Unauthorized)", ErrorKind::unauthenticated},
      {"Unable to connect to the server: tls: x509: unknown authority", ErrorKind::unauthenticated},
      {"Unable to connect to the server: getting credentials: exec: executable "
       "gke-gcloud-auth-plugin not found",
       ErrorKind::missing_program},
      {"The connection to the server 127.0.0.1:1 was refused", ErrorKind::unreachable},
      {R"(error: context "c" does not exist)", ErrorKind::kubeconfig},
  };
  for (const auto& [err, kind] : kinds) EXPECT_EQ(failure_of(err).kind, kind) << err;
}

TEST(Kubectl, TheCauseLeavesOutWarningsAndLogLines) {
  EXPECT_EQ(failure_of("Warning: v1beta1 is deprecated\n"
                       "E1225 18:51:16.123 7 memcache.go:265] connection refused\n"
                       "Error from server (Forbidden): no\n")
                .cause,
            "Error from server (Forbidden): no");
}

using KubectlCreate = test::Rig;

TEST_F(KubectlCreate, IsNotRepeatedIfItMayHaveGotThrough) {
  runner.expect("create").fails("failed calling webhook");
  runner.expect("create").fails("connection reset by peer");
  EXPECT_THROW(executor.read({"Submit", create({"c"}, object("v1", "Pod", "a"))}), plan::StepError);
}

TEST(Objects, AReplyMayHoldNoneOneOrAList) {
  EXPECT_EQ(objects_of(test::printed("")).size(), 0U);
  EXPECT_EQ(objects_of(test::printed(R"({"items": []})")).size(), 0U);
  const Json pod = object("v1", "Pod", "a");
  EXPECT_THAT(objects_of(test::printed(pod.dump())), ElementsAre(pod));
  EXPECT_THAT(objects_of(test::printed(R"({"items": [{"a": 1}, {"b": 2}]})")),
              ElementsAre(R"({"a": 1})"_json, R"({"b": 2})"_json));
}

TEST(Objects, AReplyOfAnotherShapeIsNoAbsence) {
  for (const char* reply : {"{}", "[]", R"({"items": 7})"}) {
    EXPECT_THAT(test::error_of([&] { objects_of(test::printed(reply)); }),
                testing::HasSubstr("did not answer with objects"));
  }
}

TEST(Lists, HaveItemsAndALengthAndAreEmptyIfNotServed) {
  const plan::Outcome page =
      test::printed(R"({"items": [{"a": 1}], "metadata": {"remainingItemCount": 41}})");
  EXPECT_THAT(items_of(page), ElementsAre(R"({"a": 1})"_json));
  EXPECT_EQ(first_item_of(page), R"({"a": 1})"_json);
  EXPECT_EQ(length_of(page), 42);

  const plan::Outcome unserved{.status = plan::Outcome::Status::tolerated};
  EXPECT_TRUE(items_of(unserved).empty());
  EXPECT_TRUE(first_item_of(unserved).is_null());
  EXPECT_EQ(length_of(unserved), 0);
}

TEST(Lists, SilenceOrAnotherShapeIsNoEmptyOne) {
  for (const char* reply : {"", "{}", "[]", R"({"metadata": {"name": "a"}})"}) {
    EXPECT_THROW(items_of(test::printed(reply)), Error) << reply;
    EXPECT_THROW(first_item_of(test::printed(reply)), Error) << reply;
    EXPECT_THROW(length_of(test::printed(reply)), Error) << reply;
  }
}

TEST(Objects, AreFoundByKindNamespaceAndName) {
  const std::vector<Json> all = {object("v1", "Pod", "a", "x"), object("v2", "Pod", "a", "y")};
  EXPECT_EQ(find_object(all, object("v1", "Pod", "a", "y")), all[1]);
  EXPECT_TRUE(find_object(all, object("v1", "Job", "a", "x")).is_null());
  EXPECT_TRUE(find_object(all, object("v1", "Pod", "a")).is_null());
}

TEST(Objects, ALiveOneSatisfiesAWantedOneDespiteTheServersDefaults) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases = {
      {R"({"a": [{"b": 1}]})", R"({"a": [{"b": 1, "default": 2}], "status": {}})", true},
      {R"({"nominalQuota": 2000})", R"({"nominalQuota": "2k"})", true},
      {R"({"gone": null})", "{}", true},
      {R"({"gone": null})", R"({"gone": 1})", false},
      {R"({"nominalQuota": 2000})", R"({"nominalQuota": "3k"})", false},
      {R"({"a": [1]})", R"({"a": [1, 2]})", false},
      {R"({"a": "1"})", R"({"a": 1})", false},
      {R"({"a": {}})", "null", false},
  };
  for (const auto& [wanted, live, verdict] : cases) {
    EXPECT_EQ(is_satisfied_by(Json::parse(wanted), Json::parse(live)), verdict) << wanted << live;
  }
}

TEST(Kubeconfigs, TheFirstFileToSetSomethingWins) {
  const TemporaryFolder folder;
  const Path& at = folder.path();
  write_file(at / "empty", "");
  write_file(at / "a", "contexts: [{name: x, context: {namespace: team}}]");
  write_file(at / "b", R"({"current-context": "y", "contexts": [{"name": "x"}, {"name": "y"}]})");

  const Kubeconfig config = Kubeconfig::read({at / "missing", at / "empty", at / "a", at / "b"});

  EXPECT_EQ(config.current, "y");
  EXPECT_THAT(config.namespaces, ElementsAre(Pair("x", "team"), Pair("y", "")));
}

TEST(Kubeconfigs, AreThoseOfTheVariableOrElseTheOneAtHome) {
  EXPECT_THAT(kubeconfig_files({{{"KUBECONFIG", ":a::/b"}}}), ElementsAre("a", "/b"));
  EXPECT_THAT(kubeconfig_files({{{"KUBECONFIG", ""}, {"HOME", "/h"}}}),
              ElementsAre("/h/.kube/config"));
}

TEST(Kuberc, LosesItsDefaultFlagsAndKeepsItsLimitsOnPlugins) {
  const TemporaryFolder home;
  make_private_folder(home.path() / ".kube");
  const auto filtered = [&](std::string_view text, const std::string& variable = "") {
    write_file(home.path() / ".kube/kuberc", text);
    return plugin_limits_of_kuberc({{{"HOME", home.path()}, {"KUBERC", variable}}});
  };
  EXPECT_EQ(filtered("credentialPluginPolicy: DenyAll\r\ndefaults: [{command: delete}]\r\n"),
            "credentialPluginPolicy: DenyAll\n");
  EXPECT_EQ(filtered("defaults: [{command: delete}]"), std::nullopt);
  EXPECT_EQ(filtered(""), std::nullopt);
  EXPECT_EQ(filtered("credentialPluginPolicy: DenyAll", "off"), std::nullopt);
  EXPECT_EQ(filtered("credentialPluginPolicy: DenyAll", "/nowhere"), std::nullopt);
  EXPECT_THAT(test::error_of([&] { filtered("defaults: ["); }), testing::HasSubstr("kuberc, line"));
}

}  // namespace
}  // namespace xpk::kube
