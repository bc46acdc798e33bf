#include "xpk/queueing/usage.hpp"

#include "support/support.hpp"
#include "xpk/base/yaml.hpp"

namespace xpk::queueing {
namespace {

std::vector<Queue> two_cluster_queues() {
  return cluster_queues_in(test::printed(parse_yaml(R"(
    items:
      - metadata: {name: bare}
      - metadata: {name: cq}
        spec:
          resourceGroups:
            - flavors:
                - name: f
                  resources: [{name: tpu, nominalQuota: 2k}, {name: cpu, nominalQuota: 8}]
        status:
          pendingWorkloads: 3
          flavorsReservation:
            - {name: f, resources: [{name: tpu, total: '1999'}, {name: cpu, total: 2000m}]})",
                                                    "the test")
                                             .dump()));
}

TEST(Usage, AQueueWithoutQuotasOrStatusShowsZeros) {
  EXPECT_EQ(usage_table(two_cluster_queues()),
            "QUEUE   ADMITTED_WORKLOADS   PENDING_WORKLOADS   f:tpu     f:cpu\n"
            "bare    0                    0                   0/0       0/0\n"
            "cq      0                    3                   1999/2k   2000m/8\n");
}

TEST(Usage, ABarFitsTheTerminalAndIsFullOnlyIfTheQuotaIs) {
  test::FakeTerminal terminal;
  terminal.width = 40;
  EXPECT_EQ(usage_bars(two_cluster_queues(), terminal),
            "  bare: 0 admitted, 0 pending\n"
            "  cq: 0 admitted, 3 pending\n"
            "    f:tpu  ███████████░  99%  1999/2k\n"
            "    f:cpu  ███░░░░░░░░░  25%  2000m/8\n");
}

}  // namespace
}  // namespace xpk::queueing
