// Host arrays through kestrelfft.hpp, against the transform's definition.
#include <algorithm>

#include "reference.hpp"
#include "require.hpp"

namespace {

using complex = std::complex<float>;

void containers_and_pointers(const kfft::device &device) {
    const auto plan = kfft::plan::create_2d<float>(device, 3, 5, 8);
    const auto signal = reference::noise<float>(3 * 5 * 8);
    const auto exact = reference::dft(signal, {3, 1, 5, 8});
    std::vector<complex> spectrum(exact.size()), other(exact.size());
    kfft::host::fft(plan, KFFT_FORWARD, signal, spectrum);
    kfft::host::fft(plan, KFFT_FORWARD, signal.data(), other.data());
    REQUIRE(reference::agrees(spectrum, exact) && other == spectrum);
    const std::vector<double> wide(signal.size());
    REFUSED(KFFT_ERROR_INVALID_ARGUMENT, kfft::host::fft(plan, KFFT_FORWARD, wide, spectrum));
    for (std::size_t size : {exact.size() - 1, std::size_t{0}}) {
        other.resize(size);
        REFUSED(KFFT_ERROR_INVALID_ARGUMENT, kfft::host::fft(plan, KFFT_FORWARD, signal, other));
    }
}

void a_budget_with_progress(const kfft::device &device) {
    const auto plan = kfft::plan::create_2d<complex>(device, 1, 30, 40);
    const auto signal = reference::noise<complex>(30 * 40);
    std::vector<complex> spectrum(signal.size());
    kfft_host_exec_desc desc{};
    desc.max_device_bytes = kfft::host::prepare(plan, KFFT_FORWARD).least_device_bytes;
    REQUIRE(kfft::host::prepare(plan, KFFT_FORWARD, desc).crossings == 2);
    std::vector<double> fractions;
    const auto run = [&](const kfft::host::progress_function &progress) {
        kfft::host::execute(plan, KFFT_FORWARD, desc, signal.data(), spectrum.data(), progress);
    };
    run([&](double fraction) { fractions.push_back(fraction); });
    REQUIRE(reference::agrees(spectrum, reference::dft(signal, {1, 1, 30, 40})));
    REQUIRE(fractions.front() == 0 && fractions.back() == 1 && std::is_sorted(fractions.begin(), fractions.end()));

    std::fill(spectrum.begin(), spectrum.end(), 7.0f);
    REFUSED(KFFT_ERROR_TIMEOUT, run([](double) { throw kfft::error(KFFT_ERROR_TIMEOUT, "the caller's own"); }));
    desc.max_device_bytes--;
    REFUSED(KFFT_ERROR_OUT_OF_DEVICE_MEMORY, run({}));
    REQUIRE(spectrum == std::vector<complex>(signal.size(), 7.0f));

    kfft_host_info info{};
    info.struct_size = sizeof info;
    desc.struct_size = sizeof desc;
    const kfft_status status = kfft_host_prepare(plan.get(), KFFT_FORWARD, &desc, nullptr, nullptr, &info);
    REQUIRE(status == KFFT_ERROR_OUT_OF_DEVICE_MEMORY && info.least_device_bytes == desc.max_device_bytes + 1);
}

void named_arrays_and_scalars(const kfft::device &device) {
    kfft_plan_desc desc{};
    desc.kind = KFFT_KIND_MAP;
    desc.rank = 1;
    desc.shape[0] = 3;
    desc.store = "x * weights + offset";
    desc.scalars = "offset";
    const auto plan = kfft::plan::create(device, desc, {kfft::array_of<float>("weights")});
    const std::vector<float> weights = {1, 10, 100};
    std::vector<float> values = {1, 2, 3};
    kfft::host::execute(plan, KFFT_FORWARD, {}, values.data(), values.data(), {weights.data()}, {0.5});
    REQUIRE(values == std::vector<float>{1.5, 20.5, 300.5});
}

}  // namespace

int main() {
    const auto device = kfft::device::create();
    containers_and_pointers(device);
    a_budget_with_progress(device);
    named_arrays_and_scalars(device);
}
