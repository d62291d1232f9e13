// The fixes say "update the driver" and "add this architecture". Neither may ever make things worse.

#include "cudalink/kernels/compatibility.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "random.hpp"

using namespace cudalink;

namespace {

class Cases {
 public:
  explicit Cases(unsigned seed) : random_(seed) {}

  Gpu gpu() { return {.sm = any_sm(), .uses_sass = !random_.one_in(8), .can_jit = !random_.one_in(8)}; }

  // Often of the GPU's own major version, since few others fit at all.
  DeviceImage image_for(const Gpu& gpu) {
    using enum DeviceImage::Kind;
    using Codec = DeviceImage::Codec;
    using Suffix = Arch::Suffix;
    constexpr DeviceImage::Kind kinds[] = {sass, sass, sass, ptx, ptx, ptx, lto, other};
    constexpr Codec codecs[] = {Codec::none, Codec::lz4, Codec::zstd};
    constexpr Suffix suffixes[] = {Suffix::none, Suffix::none, Suffix::a, Suffix::f};
    const int sm = random_.one_in(2) ? gpu.sm / 10 * 10 : any_sm();
    return {.kind = random_.pick(kinds),
            .codec = random_.pick(codecs),
            .arch = {sm, random_.pick(suffixes)},
            .isa = 60 + static_cast<int>(random_.below(40))};
  }

  Fatbin fatbin_for(const Gpu& gpu) {
    Fatbin fatbin;
    for (std::size_t left = 1 + random_.below(3); left > 0; --left) fatbin.images.push_back(image_for(gpu));
    return fatbin;
  }

  Driver driver() { return {random_.pick(rules.all<Toolkit>()).cuda}; }

  const Rules rules;
  const Toolkits toolkits{rules};

 private:
  int any_sm() { return random_.pick(rules.all<Architecture>()).sm; }

  Random random_;
};

}  // namespace

TEST_CASE("a newer driver never worsens a fit") {
  Cases cases(1);
  std::vector<Version> releases;
  for (const Toolkit& toolkit : cases.rules.all<Toolkit>()) releases.push_back(toolkit.cuda);
  std::ranges::sort(releases);
  releases.emplace_back(99, 0);  // newer than the table

  int improvements = 0;
  for (int round = 0; round < 1000; ++round) {
    Gpu gpu = cases.gpu();
    const Fatbin fatbin = cases.fatbin_for(gpu);
    std::vector<Fit> fits;
    for (const Version& cuda : releases) {
      gpu.driver = Driver{cuda};
      fits.push_back(judge(fatbin, gpu, cases.toolkits).fit);
    }
    CAPTURE(round, gpu.sm, fits);
    REQUIRE(std::ranges::is_sorted(fits, std::greater()));
    if (fits.back() < fits.front()) ++improvements;
  }
  CHECK(improvements > 100);
}

TEST_CASE("another image never worsens a fit, wherever it stands in the fatbin") {
  Cases cases(2);
  int improvements = 0;
  for (std::size_t round = 0; round < 3000; ++round) {
    Gpu gpu = cases.gpu();
    gpu.driver = cases.driver();
    Fatbin fatbin = cases.fatbin_for(gpu);
    const Fit before = judge(fatbin, gpu, cases.toolkits).fit;

    const DeviceImage added = cases.image_for(gpu);
    const auto place = static_cast<std::ptrdiff_t>(round % (fatbin.images.size() + 1));
    fatbin.images.insert(fatbin.images.begin() + place, added);
    const Fit after = judge(fatbin, gpu, cases.toolkits).fit;

    CAPTURE(round, gpu.sm, added.name());
    REQUIRE(after == std::min(before, judge(added, gpu, cases.toolkits)));
    if (after < before) ++improvements;
  }
  CHECK(improvements > 100);
}
