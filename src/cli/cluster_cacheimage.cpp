#include <fmt/format.h>

#include "commands.hpp"
#include "xpk/cli/session.hpp"
#include "xpk/cluster/kubernetes/cache_image.hpp"
#include "xpk/kube/replies.hpp"

namespace xpk::cli {
namespace {

struct ClusterCacheImage {
  TargetOptions target_options;
  cluster::CacheOptions options;

  void bind(Flags& flags) {
    flags.section("Image");
    flags.add("--docker-image IMAGE", options.image, "The image to keep on the nodes.");
    flags.add("--cache-key NAME", options.key,
              "Names the cache. One of the same name is replaced.");
    cli::bind(flags, target_options);
    cli::bind(flags, options.device);
  }

  ExitCode run(Session& session) const {
    const cluster::CacheSpec spec = cluster::make_cache_spec(session.problems(), options);
    const access::Target target = session.begin(target_options);
    Json old;
    const access::Link link = session.connect(target, [&](const access::Link& trial) {
      old = kube::reply_of(session.executor().read(cluster::get_cache(spec, trial.context)));
    });
    const Session::Verdict verdict =
        session.carry_out(cluster::plan_cache(spec, old, link.context));
    if (verdict == Session::Verdict::declined) return ExitCode::failure;
    if (verdict == Session::Verdict::done) {
      session.print(
          {{"name", spec.key}, {"image", spec.image}},
          fmt::format("The nodes of cluster {} are pulling {}.\n", link.cluster, spec.image));
    }
    return ExitCode::success;
  }
};

}  // namespace

Command cluster_cacheimage() {
  return {.name = "cluster cacheimage",
          .summary = "Keep an image on the nodes, so that workloads start sooner.",
          .examples =
              "xpk cluster cacheimage --cluster demo --tpu-type v5p-128 --docker-image my-image:v1",
          .kind = Command::Kind::changes,
          .declare = declare<ClusterCacheImage>};
}

}  // namespace xpk::cli
