#include "xpk/queueing/demand.hpp"

#include "support/support.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::queueing {
namespace {

TEST(Demand, IsTheLargerOfTheInitContainersAndAllThatLast) {
  const Json pod_set = parse_yaml(R"(
      count: 3
      template:
        spec:
          initContainers:
            - {resources: {requests: {cpu: 4, memory: 1Mi}}}
            - {restartPolicy: Always, resources: {limits: {cpu: 1}, requests: {cpu: 100m}}}
          containers: [{resources: {limits: {cpu: 2, memory: 1Gi}}}])",
                                  "pod set");
  const Amounts amounts = requests_of(pod_set);
  EXPECT_EQ(quantity_of(amounts.at("cpu")), "12");
  EXPECT_EQ(quantity_of(amounts.at("memory")), "3Gi");
  EXPECT_EQ(containers_of(Json::array({pod_set})), 6);
  EXPECT_EQ(quantity_of(amount_of("0.1") * 3), "300m");
}

}  // namespace
}  // namespace xpk::queueing
