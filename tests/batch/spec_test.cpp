#include "batch/examples.hpp"

namespace xpk::batch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

TEST(Arrays, AreRisingIdsWithALimit) {
  const Layout layout = spec_of("-a 16-32:4,6,0,20%3 -N 5").layout;
  EXPECT_THAT(layout.ids, ElementsAre(0, 6, 16, 20, 24, 28, 32));
  EXPECT_EQ(layout.pods_at_once, 3);
  EXPECT_EQ(spec_of("-a [1-9] -N 2").layout.pods_at_once, 2);
  EXPECT_EQ(spec_of("-a 1-5%100 -n 2").layout.pods_at_once, 3);
  EXPECT_EQ(spec_of("-a 1-100000%8").layout.tasks(), most_tasks);
}

TEST(Arrays, ThatAreMalformedOrTooLargeAreRefused) {
  for (const std::string array :
       {"5-1", "1-", "-1", "1,,2", "1-5:0", "3:2", "1-2-3", "a", "1-5%", "1%2%3", "4000001",
        "0-100000", "0-5000%2000", "1-99999999999999999999"}) {
    EXPECT_THAT(errors_of("--array=" + array), HasSubstr("--array cannot be '" + array + "'"));
  }
}

TEST(TimeLimits, HaveSlurmsSixForms) {
  for (const auto& [text, seconds] : std::map<std::string, int>{{"90", 5400},
                                                                {"2:05", 125},
                                                                {"100:00:01", 360001},
                                                                {"1-2", 93600},
                                                                {"1-2:03", 93780},
                                                                {"1-02:03:04", 93784},
                                                                {"0", 0},
                                                                {"00:00:00", 0},
                                                                {"UNLIMITED", 0},
                                                                {"-1", 0}}) {
    EXPECT_EQ(spec_of("-t " + text).time_limit.count(), seconds) << text;
  }
  for (const std::string text : {"1h", "1.5", "1:2:3:4", "1-2-3", "1-", ":5", "99999-0"}) {
    EXPECT_THAT(errors_of("-t " + text), HasSubstr("-t cannot be")) << text;
  }
}

TEST(TimeLimits, OfAnArrayInSeveralRoundsAreExplained) {
  EXPECT_EQ(Reading("#SBATCH -a 1-3%3 -t 5\ntrue").notes(), "");
}

TEST(Memory, IsInSlurmsUnits) {
  for (const char* text :
       {"4096", "4096M", "4096mb", "4G", "4g", "4GB", "4Gi", "4GiB", "4194304K"}) {
    EXPECT_EQ(spec_of(std::string("--mem=") + text).demand.memory_kib, 4 << 20) << text;
  }
  EXPECT_EQ(spec_of("--mem=1.5T").demand.memory_kib, 3 << 29);
  for (const std::string text : {"", "G", "4X", "4GG", "-4", "1e3", "4,096", "99999999T"}) {
    EXPECT_THAT(errors_of("--mem=" + text), HasSubstr("--mem cannot be")) << text;
  }
}

TEST(Memory, OfATaskFollowsFromWhatItIsGivenFor) {
  constexpr int gib = 1 << 20;
  EXPECT_EQ(spec_of("-n2 --mem=8G").demand.memory_kib, 4 * gib);
  EXPECT_EQ(spec_of("-n2 --mem-per-task=8G").demand.memory_kib, 8 * gib);
  EXPECT_EQ(spec_of("-c 2.5 --mem-per-cpu=2G").demand.memory_kib, 5 * gib);
  EXPECT_EQ(spec_of("-n2 --gres=gpu:4 --mem-per-gpu=3G").demand.memory_kib, 6 * gib);
  EXPECT_THAT(errors_of("--mem-per-cpu=1G"), HasSubstr("needs --cpus-per-task"));
  EXPECT_THAT(errors_of("--mem-per-gpu=1G"), HasSubstr("needs --gpus-per-task"));
  EXPECT_THAT(errors_of("--mem=1G --mem-per-task=1G"), HasSubstr("exclude each other"));
}

TEST(Precedence, LetsAStrongerSourceReplaceAnOptionOfTheSameSort) {
  const std::string script = "#SBATCH --mem=1G --gres=gpu:8 --ntasks-per-node=8 -J script\ntrue";
  const Environment environment{{{"SBATCH_GPUS_PER_TASK", "2"}, {"SBATCH_JOB_NAME", ""}}};
  const Reading reading(script, {{"mem-per-task", "2G"}, {"ntasks", "3"}, {"time", std::nullopt}},
                        environment);
  EXPECT_EQ(reading.errors(), "");
  EXPECT_EQ(reading.spec.demand.memory_kib, 2 << 20);
  EXPECT_EQ(reading.spec.demand.accelerators->total(), 2);
  EXPECT_EQ(reading.spec.layout.tasks(), 3);
  EXPECT_EQ(reading.spec.title, "script");
  EXPECT_THAT(Reading("true", {}, {{{"SBATCH_TIMELIMIT", "x"}}}).errors(),
              HasSubstr("SBATCH_TIMELIMIT cannot be 'x'"));
}

TEST(Tasks, AreCountedForEachPodUnlessBothCountsAreGiven) {
  EXPECT_EQ(spec_of("-N2 -n8").layout.tasks(), 16);
  EXPECT_THAT(Reading("#SBATCH -N2 -n8\ntrue").notes(), HasSubstr("job.sh:1: -n counts the tasks"));
  EXPECT_EQ(spec_of("-N2 -n8 --ntasks-per-node=4").layout.tasks(), 8);
  EXPECT_THAT(errors_of("-N2 -n7 --ntasks-per-node=4"), HasSubstr("disagree"));
  EXPECT_THAT(errors_of("-n 257"), HasSubstr("from 1 to 256"));
  EXPECT_THAT(errors_of("-N 1000 -n 200"), HasSubstr("the limit is 100000"));
}

TEST(Gpus, AreDividedAmongTheTasks) {
  for (const std::string options :
       {"--gpus-per-task=2", "--gpus-per-task=nvidia.com/gpu:2", "--gpus-per-node=a100:4",
        "--gres=gpu:4", "--gres=gpu:A100:4", "-G 12", "--gres=gpu:4 --gpus-per-task=2"}) {
    EXPECT_THAT(spec_of("-N3 -n2 " + options).demand.accelerators->counts,
                ElementsAre(Pair(gpu_resource, 2)))
        << options;
  }
  EXPECT_EQ(spec_of("--gres=gpu").demand.accelerators->total(), 1);
  EXPECT_EQ(spec_of("--gres=gpu:l4").demand.accelerators->model, "l4");
  EXPECT_EQ(spec_of("--gpus-per-task=google.com/tpu:4,a.b/c:1").demand.accelerators->total(), 5);
  EXPECT_THAT(errors_of("-n4 --gres=gpu:2"), HasSubstr("multiple of 4"));
  EXPECT_THAT(errors_of("--gres=gpu:2 --gpus-per-task=1"), HasSubstr("disagree"));
  for (const char* options :
       {"--gres=tmp:100G", "--gres=gpu:1,tmp:1", "-G a100", "-G 1,2", "-G a/b/c:1"}) {
    EXPECT_THAT(errors_of(options), HasSubstr("cannot be")) << options;
  }
}

}  // namespace
}  // namespace xpk::batch
