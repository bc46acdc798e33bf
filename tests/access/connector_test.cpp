#include "xpk/access/connector.hpp"

#include "support/support.hpp"

namespace xpk::access {
namespace {

using testing::HasSubstr;

const std::string regional = "gke_p_us-east5_demo";
const std::string zonal = "gke_p_us-east5-a_demo";
constexpr auto refused = "The connection to the server was refused";
constexpr auto one_cluster = R"([{"name": "demo", "location": "us-east5"}])";

struct Connect : test::Rig {
  TemporaryFolder folder;
  Target target{.cluster = "demo", .place = gcloud::Place::at("p", "us-east5-a")};

  /// The first is the current one.
  void given_contexts(const Strings& names, const std::string& space = "") const {
    Json config = {{"current-context", names.front()}};
    for (const std::string& name : names) {
      config["contexts"].push_back({{"name", name}, {"context", {{"namespace", space}}}});
    }
    write_file(folder.path() / "config", config.dump());
  }
  test::FakeRunner::Reply& expect_read(const std::string& context) {
    return runner.expect("kubectl --context=" + context + " get pods");
  }
  Link connect() {
    return Connector(executor, {folder.path() / "config"}, folder.path())
        .connect(target, [&](const Link& link) {
          executor.read({"Read", kube::kubectl(link.context, {"get", "pods"})});
        });
  }
  std::string error() {
    return test::error_of([&] { connect(); });
  }
};

TEST_F(Connect, AWorkingContextCostsNothingButTheRead) {
  given_contexts({regional});
  expect_read(regional);
  const Link link = connect();
  EXPECT_EQ(link.gke.value().location, "us-east5");
  EXPECT_FALSE(link.context.on_trial);
}

TEST_F(Connect, LeavesTheClusterCurrentInTheDefaultNamespace) {
  given_contexts({"other", regional}, "team");
  expect_read(regional);
  runner.expect("config use-context " + regional);
  runner.expect("config set-context " + regional + " --namespace=default");
  EXPECT_EQ(connect().context.name, regional);
}

TEST_F(Connect, PrefersTheZonalClusterOfAName) {
  given_contexts({zonal, regional});
  expect_read(zonal);
  EXPECT_EQ(connect().context.name, zonal);
}

TEST_F(Connect, FetchesCredentialsOnceWhenTheContextHasStoppedWorking) {
  given_contexts({regional});
  for (const char* err : {refused, "error: You must be logged in to the server", "x509: unknown"}) {
    expect_read(regional).fails(err);
    runner.expect("clusters list").prints(one_cluster);
    runner.expect("get-credentials demo");
    expect_read(regional);
    EXPECT_EQ(connect().context.name, regional);
  }
}

TEST_F(Connect, ADeniedReadIsNoReasonToFetchCredentials) {
  given_contexts({regional});
  expect_read(regional).fails("Error from server (Forbidden): no");
  EXPECT_THAT(error(), HasSubstr("Forbidden"));
}

TEST_F(Connect, SendsNothingToAnyClusterIfCredentialsCannotBeFetched) {
  given_contexts({"other"});
  runner.expect("clusters list").prints(one_cluster);
  runner.expect("get-credentials").fails("ERROR: code=403");
  EXPECT_THAT(error(), HasSubstr("could not fetch the credentials of cluster demo"));
}

TEST_F(Connect, ADeadZonalContextDoesNotLeadToAnotherClustersContext) {
  given_contexts({zonal, regional});
  expect_read(zonal).fails(refused);
  runner.expect("clusters list").prints("[]");
  EXPECT_THAT(error(), HasSubstr("project p has no cluster demo in us-east5-a or us-east5"));
}

TEST_F(Connect, TriesTheDnsEndpointAndThenTheAddress) {
  runner.expect("clusters list").prints(R"([{"name": "demo", "location": "us-east5",
      "controlPlaneEndpointsConfig": {"dnsEndpointConfig": {"allowExternalTraffic": true}}}])");
  runner.expect("--dns-endpoint");
  expect_read(regional).fails("Error from server (Forbidden): container.clusters.connect");
  runner.expect("get-credentials");
  expect_read(regional);
  runner.expect("use-context");
  connect();
  EXPECT_THAT(runner.lines().at(3), testing::Not(HasSubstr("--dns-endpoint")));
}

TEST_F(Connect, ANamedContextIsUsedAsItIsAndMustExist) {
  given_contexts({"other", "mine"});
  target = {.cluster = "demo", .context = {.name = "mine"}};
  expect_read("mine");
  EXPECT_FALSE(connect().gke);
  target.context.name = "missing";
  EXPECT_THAT(error(), HasSubstr("the kubeconfig has no context 'missing'"));
}

}  // namespace
}  // namespace xpk::access
