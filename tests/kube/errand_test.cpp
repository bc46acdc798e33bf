#include "xpk/kube/errand.hpp"

#include "support/support.hpp"
#include "xpk/kube/names.hpp"
#include "xpk/kube/replies.hpp"
#include "xpk/kube/workloads.hpp"

namespace xpk::kube {
namespace {

using testing::ElementsAre;

const Context here = {.name = "c"};
const Json train = object(jobset_api, "JobSet", "train", "vision");

std::optional<Errand> errand_of(const plan::Run& run) {
  process::Command command{.argv = run.argv, .input = run.input};
  for (const Json& sent : run.objects) command.input += sent.dump() + "\n";
  return Errand::of(command);
}

plan::Run read_of(const std::vector<Json>& objects) {
  return *get_objects(here, "", objects).first_run();
}

Strings requests_of(const plan::Run& run) {
  const Errand errand = errand_of(run).value();
  Strings requests;
  for (const HttpRequest& request : errand.requests)
    requests.push_back(std::string(request.method) + " " + request.path);
  return requests;
}

std::optional<process::Result> answered(const plan::Run& run, std::vector<HttpReply> replies) {
  return errand_of(run).value().result_of(replies);
}

HttpReply refusal(int code, const std::string& reason, const std::string& name = "") {
  return {
      code,
      Json{{"kind", "Status"}, {"reason", reason}, {"message", "no"}, {"details", {{"name", name}}}}
          .dump()};
}

TEST(Errand, HasTheRequestsThatKubectlWouldMake) {
  const std::string path = "/apis/jobset.x-k8s.io/v1alpha2/namespaces/vision/jobsets";
  EXPECT_THAT(requests_of(*get_path(here, "", "/api/v1/nodes?limit=1").first_run()),
              ElementsAre("GET /api/v1/nodes?limit=1"));
  EXPECT_THAT(
      requests_of(read_of({train, object("scheduling.k8s.io/v1", "PriorityClass", "a b", "")})),
      ElementsAre("GET " + path + "/train",
                  "GET /apis/scheduling.k8s.io/v1/priorityclasses/a%20b"));
  EXPECT_THAT(requests_of(create(here, train)),
              ElementsAre("POST " + path + "?fieldManager=kubectl-create&fieldValidation=Strict"));
  EXPECT_THAT(requests_of(kubectl(
                  here, {"get", "localqueues.kueue.x-k8s.io", "--output=json", "--namespace=a"})),
              ElementsAre("GET /apis/kueue.x-k8s.io/v1beta2/namespaces/a/localqueues"));
  EXPECT_THAT(requests_of(validate(here, train)), ElementsAre(testing::EndsWith("&dryRun=All")));
  EXPECT_THAT(requests_of(remove(here, jobsets, "vision", {"a", "b"})),
              ElementsAre("DELETE " + path + "/a", "DELETE " + path + "/b"));
  EXPECT_THAT(errand_of(remove_exactly(here, path + "/a", "u1")).value().requests.at(0).body,
              testing::HasSubstr(R"("uid":"u1")"));
}

TEST(Errand, KeepsToItsContextAndKubeconfig) {
  EXPECT_THAT(errand_of(create({.name = "c", .kubeconfig = "/k"}, train)).value().kubectl,
              ElementsAre("kubectl", "--context=c", "--kubeconfig=/k"));
}

TEST(Errand, LeavesToKubectlAllThatItDoesNotWhollyUnderstand) {
  plan::Run two = create(here, train);
  two.objects.push_back(train);
  for (const plan::Run& run : {
           two,
           apply(here, {train}),
           create(here, object("v1", "ConfigMap", "in-the-contexts-namespace", "")),
           read_of({train, object("example.com/v1", "Policy", "a", "")}),
           read_of({object("v1", "ConfigMap", "", "default")}),
           remove(here, jobsets, "vision", {"--selector=a=b"}),
           remove(here, jobsets, "vision", {}),
           remove(here, jobsets, "", {"a"}),
           remove(here, "pods", "vision", {"a"}),
           kubectl(here, {"get", kueue_workloads, "--output=json"}),
           kubectl(here, {"get", "--raw=/readyz", "--request-timeout=2s"}),
           kubectl(here, {"get", "--raw=/a HTTP/1.1\r\nHost: b"}),
           kubectl(here, {"create", "--dry-run=client", "--filename=-"}),
           plan::Run{.argv = {"kubectl", "get", "--raw=/api"}},
       })
    EXPECT_FALSE(errand_of(run)) << shell_join(run.argv);
  EXPECT_FALSE(Errand::of({.argv = kubectl(here, {"get", "--raw=/a?watch=1"}).argv,
                           .wiring = process::Wiring::streamed}));
}

TEST(Errand, ListsWhatExistsAsKubectlDoes) {
  Json stored = train;
  stored["metadata"]["managedFields"] = Json::array({1});
  const HttpReply absent = refusal(404, "NotFound", "train");
  EXPECT_THAT(objects_of(test::printed(
                  answered(read_of({train, train}), {{200, stored.dump()}, absent}).value().out)),
              ElementsAre(train));
  EXPECT_EQ(answered(read_of({train}), {absent}).value().out, "");
  EXPECT_THROW(objects_of(test::printed(answered(read_of({train}), {{200, "<html>"}}).value().out)),
               Error);
  EXPECT_THROW(objects_of(test::printed(answered(read_of({train}), {{200, ""}}).value().out)),
               Error);
}

TEST(Errand, NeverTakesAMissingKindForAMissingObject) {
  for (const HttpReply& reply : {HttpReply{404, "404 page not found"}, refusal(404, "NotFound")}) {
    EXPECT_FALSE(answered(read_of({train}), {reply}));
    EXPECT_FALSE(answered(create(here, train), {reply}));
  }
}

TEST(Errand, FailsWithTheKindOfErrorThatKubectlWould) {
  using enum plan::ErrorKind;
  const plan::Run run = remove_exactly(here, "/a", "u");
  const std::vector<std::pair<HttpReply, plan::ErrorKind>> cases = {
      {{0, ""}, unreachable},
      {refusal(401, "Unauthorized"), unauthenticated},
      {refusal(403, "Forbidden"), denied},
      {{404, "404 page not found"}, not_found},
      {refusal(409, "Conflict"), conflict},
      {refusal(409, "AlreadyExists"), already_exists},
      {refusal(410, "Expired"), expired},
      {refusal(422, "Invalid"), other},
      {{429, "Too many requests"}, rate_limited},
      {{500, "dial tcp: i/o timeout"}, unreachable},
      {{500, "tls: x509: certificate has expired"}, unauthenticated},
      {refusal(500, "InternalError"), unavailable},
      {{502, "<html>"}, unavailable},
  };
  for (const auto& [reply, kind] : cases)
    EXPECT_EQ(plan::diagnose(run, answered(run, {reply}).value()).kind, kind) << reply.body;
}

TEST(ReplyReader, KnowsAWholeReplyFromOneThatBrokeOff) {
  constexpr std::string_view reply =
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n";
  for (std::size_t cut = 1; cut < reply.size(); ++cut) {
    ReplyReader reader;
    EXPECT_EQ(reader.take(reply.substr(0, cut)), ReplyReader::State::unfinished);
    EXPECT_EQ(reader.take(reply.substr(cut)), ReplyReader::State::whole);
    EXPECT_EQ(std::pair(reader.status(), reader.body()), std::pair(200, std::string("abc")));
  }
  EXPECT_EQ(ReplyReader().take("Sign in"), ReplyReader::State::broken);
}

}  // namespace
}  // namespace xpk::kube
