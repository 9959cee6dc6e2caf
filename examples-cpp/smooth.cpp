// Smooths a signal with a moving average, as a circular convolution on the GPU.
#include <kestrelfft.hpp>

#include <cmath>
#include <iostream>

constexpr std::size_t n = 1000, width = 25;

static std::vector<float> smoothed(const std::vector<float> &signal) {
    const auto device = kfft::device::create();
    const auto pool = kfft::pool::create(device);
    const auto queue = kfft::queue::create(device);
    const auto plan = kfft::plan::create_1d<float>(device, 1, n);
    const auto samples = kfft::buffer::create_shaped<float>(pool, {n});
    const auto filter = kfft::buffer::create_shaped<std::complex<float>>(pool, {n / 2 + 1});

    // A new buffer reads as zeros, which pad the taps.
    queue.write(samples, 0, std::vector<float>(width, 1.0f / width));
    queue.fft(plan, KFFT_FORWARD, samples, filter);

    queue.write(samples, 0, signal);
    queue.convolve(plan, filter, samples, samples);
    return queue.read_all<float>(samples);
}

int main() try {
    std::vector<float> signal(n);
    for (std::size_t i = 0; i < n; i++) signal[i] = static_cast<float>(i * i % 101) / 100;
    const std::vector<float> result = smoothed(signal);

    int wrong = 0;
    for (std::size_t i = 0; i < n; i++) {
        double sum = 0;
        for (std::size_t back = 0; back < width; back++) sum += signal[(i + n - back) % n];
        wrong += !(std::abs(result[i] - sum / width) < 1e-6);
    }
    std::cout << (wrong ? "Some averages are wrong.\n" : "All correct.\n");
    return wrong != 0;
} catch (const kfft::error &failure) {
    std::cerr << kfft_status_name(failure.status()) << ": " << failure.what() << '\n';
    return 1;
}
