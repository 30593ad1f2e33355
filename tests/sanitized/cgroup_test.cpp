// CPU quotas, read from a mock of /proc and /sys.
#include "support/cgroup.hpp"

#include <map>

#include "core/support.hpp"

namespace opdock::test {
namespace {

constexpr const char* kV2Mount = "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";

std::int64_t cores_with(const std::string& mounts, const std::string& groups,
                        const std::map<std::string, std::string>& files) {
  const Folder root;
  const auto put = [&](const std::string& path, const std::string& content) {
    fs::create_directories((root / path).parent_path());
    write_file(root / path, content);
  };
  put("proc/self/mountinfo", "24 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  put("proc/self/cgroup", groups);
  for (const auto& [path, content] : files) put("sys/fs/cgroup/" + path, content);
  return core::cores_in_cgroup_quota(root.path());
}

TEST(Cgroup, AQuotaIsRoundedUpToWholeCoresAndNonsenseIsNone) {
  const auto cores = [](const char* limit) { return cores_with(kV2Mount, "0::/\n", {{"cpu.max", limit}}); };
  EXPECT_EQ(cores("250000 100000\n"), 3);
  EXPECT_EQ(cores("200000 100000\n"), 2);
  EXPECT_EQ(cores("1000 100000\n"), 1);
  for (const char* limit : {"max 100000\n", "", "5 0", "9223372036854775807 2"})
    EXPECT_EQ(cores(limit), core::kNoQuota);
  EXPECT_EQ(core::cores_in_cgroup_quota(Folder().path()), core::kNoQuota);
}

TEST(Cgroup, TheTightestOfNestedGroupsCounts) {
  EXPECT_EQ(cores_with(kV2Mount, "0::/pods/a pod/job\n",
                       {{"pods/cpu.max", "800000 100000"},
                        {"pods/a pod/cpu.max", "300000 100000"},
                        {"pods/a pod/job/cpu.max", "max 100000"},
                        {"pods/another/cpu.max", "100000 100000"}}),
            3);
}

TEST(Cgroup, Version1BesideAnEmptyVersion2) {
  const std::string mounts =
      "30 24 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
      "31 24 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 24 0:28 / /sys/fs/cgroup/cpu,cpuacct rw shared:3 master:1 - cgroup cgroup rw,cpu,cpuacct\n";
  EXPECT_EQ(cores_with(mounts, "5:cpuset:/other\n4:cpu,cpuacct:/slurm/job\n0::/\n",
                       {{"cpu,cpuacct/cpu.cfs_quota_us", "-1"},
                        {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                        {"cpu,cpuacct/slurm/cpu.cfs_quota_us", "200000"},
                        {"cpu,cpuacct/slurm/cpu.cfs_period_us", "50000"}}),
            4);
}

TEST(Cgroup, AContainerSeesOnlyItsOwnBranch) {
  const std::string mount = R"(32 24 0:28 /docker/a\134x2db /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu)";
  const std::map<std::string, std::string> files{{"cpu/cpu.cfs_quota_us", "600000"},
                                                 {"cpu/cpu.cfs_period_us", "100000"},
                                                 {"cpu/job/cpu.cfs_quota_us", "200000"},
                                                 {"cpu/job/cpu.cfs_period_us", "100000"}};
  EXPECT_EQ(cores_with(mount, R"(4:cpu:/docker/a\x2db)", files), 6);
  EXPECT_EQ(cores_with(mount, R"(4:cpu:/docker/a\x2db/job)", files), 2);
}

}  // namespace
}  // namespace opdock::test
