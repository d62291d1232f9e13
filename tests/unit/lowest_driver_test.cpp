// People install the driver that cudalink names. It has to work, and it should be no newer than it must.

#include "cudalink/kernels/lowest_driver.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "cudalink/kernels/compatibility.hpp"
#include "cudalink/kernels/device_code.hpp"
#include "random.hpp"

using namespace cudalink;

namespace {

constexpr DriverPlatform platform = DriverPlatform::posix;

// An image that the GPU could run, given a driver that is new enough.
DeviceImage image_for(const Gpu& gpu, const Rules& rules, Random& random) {
  const Version ptx = random.pick(rules.all<Toolkit>()).ptx;
  return {.kind = random.one_in(2) ? DeviceImage::Kind::sass : DeviceImage::Kind::ptx,
          .codec = random.one_in(4) ? DeviceImage::Codec::zstd : DeviceImage::Codec::none,
          .arch = {gpu.sm},
          .isa = ptx.major_part() * 10 + ptx.minor_part()};
}

bool works(const Kernels& kernels, Gpu gpu, const Version& release, const Toolkits& toolkits) {
  gpu.driver = toolkits.parse_driver(release.text());
  const auto runs = [&](const Runtime& runtime) {
    return toolkits.runs(*gpu.driver, runtime.version, platform);
  };
  const auto loads = [&](const Fatbin& fatbin) { return is_usable(judge(fatbin, gpu, toolkits).fit); };
  return gpu.driver->cuda >= toolkits.architecture(gpu.sm)->first_cuda &&
         std::ranges::all_of(kernels.runtimes, runs) &&
         std::ranges::all_of(kernels.files.front().fatbins(), loads);
}

}  // namespace

TEST_CASE("the lowest driver works, and no driver before it does") {
  const Rules rules;
  const Toolkits toolkits(rules);
  const LibraryTraits ordinary;
  Random random(1);
  int found = 0;
  for (int round = 0; round < 400; ++round) {
    const Gpu gpu{.sm = random.pick(rules.all<Architecture>()).sm};
    std::vector<Fatbin> fatbins(1 + random.below(3));
    for (Fatbin& fatbin : fatbins) {
      for (std::size_t left = 1 + random.below(2); left > 0; --left)
        fatbin.images.push_back(image_for(gpu, rules, random));
    }
    const Kernels kernels{.files = {{.code = std::make_shared<DeviceCode>(fatbins), .traits = &ordinary}},
                          .runtimes = {{.version = random.pick(rules.all<Toolkit>()).cuda}}};

    const std::optional<Driver> lowest =
        find_lowest_drivers(kernels, {{Coverage()}}, {gpu}, toolkits).front().driver();
    if (!lowest) continue;
    ++found;
    CAPTURE(round, gpu.sm, lowest->label());
    REQUIRE(works(kernels, gpu, *lowest->release, toolkits));
    for (const Toolkit& toolkit : rules.all<Toolkit>()) {
      const Version older = *toolkits.driver_for(toolkit.cuda, platform);
      CAPTURE(older.text());
      if (older < *lowest->release) REQUIRE(!works(kernels, gpu, older, toolkits));
    }
  }
  CHECK(found > 200);
}
