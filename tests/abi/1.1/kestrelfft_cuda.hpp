// KestrelFFT's CUDA back end for C++17, in the style of kestrelfft.hpp. It needs none of CUDA's headers.
//
// A CUDA device is a kfft::device, and its plans are kfft::plans. kfft_cuda_fft(plan, ...) is kfft::cuda::fft(plan,
// ...), and so on; kestrelfft_cuda.h documents each call. A stream is a cudaStream_t or a CUstream.

#ifndef KESTRELFFT_CUDA_HPP
#define KESTRELFFT_CUDA_HPP

#include <memory>

#include "kestrelfft.hpp"
#include "kestrelfft_cuda.h"

namespace kfft::cuda {

[[nodiscard]] inline device device_current() { return detail::created<device>(kfft_cuda_device_current); }

[[nodiscard]] inline device device_create(kfft_device_desc desc = {}, void *context = nullptr) {
    desc = detail::sized(desc);
    return detail::created<device>(kfft_cuda_device_create, &desc, context);
}

inline void *device_get_context(const device &on) {
    void *context = nullptr;
    check(kfft_cuda_device_get_context(on.get(), &context));
    return context;
}

inline void fft(const plan &transform, std::int32_t direction, const void *input, void *output,
                void *stream = nullptr) {
    check(kfft_cuda_fft(transform.get(), direction, input, output, stream));
}

inline void execute(const plan &transform, std::int32_t operation, kfft_cuda_exec_desc desc, const void *input,
                    void *output, void *stream = nullptr) {
    desc = detail::sized(desc);
    check(kfft_cuda_execute(transform.get(), operation, &desc, input, output, stream));
}

/// With the plan's named arrays and scalars, in its order. The scalars are read during the call.
inline void execute(const plan &transform, std::int32_t operation, kfft_cuda_exec_desc desc, const void *input,
                    void *output, const std::vector<const void *> &arrays, const std::vector<double> &scalars,
                    void *stream = nullptr) {
    const std::vector<void *> pointers = detail::without_const(arrays);
    detail::lend(pointers, desc.arrays, desc.array_count);
    detail::lend(scalars, desc.scalars, desc.scalar_count);
    execute(transform, operation, desc, input, output, stream);
}

struct deleter {
    kfft_device *device = nullptr;
    void operator()(void *pointer) const noexcept { kfft_cuda_free(device, pointer); }
};

/// Owns an allocation. Destroy it before the owner of its device, or the memory stays until that device closes.
template <class Element>
using memory = std::unique_ptr<Element[], deleter>;

/// Room for `count` elements, which are not initialised. `place` is KFFT_MEMORY_DEVICE or KFFT_MEMORY_HOST.
template <class Element>
[[nodiscard]] memory<Element> allocate(const device &on, std::int32_t place, std::uint64_t count) {
    const std::uint64_t each = detail::element_bytes<Element>();
    if (count > UINT64_MAX / each) {
        throw error(KFFT_ERROR_INVALID_ARGUMENT, std::to_string(count) + " elements have more than 2^64 bytes");
    }
    void *pointer = nullptr;
    check(kfft_cuda_allocate(on.get(), place, count * each, &pointer));
    return memory<Element>(static_cast<Element *>(pointer), deleter{on.get()});
}

/// The memory could not be freed once a temporary owner of its device had gone.
template <class Element>
void allocate(const device &&on, std::int32_t place, std::uint64_t count) = delete;

inline void copy(const device &on, const void *src, void *dst, std::uint64_t bytes, void *stream = nullptr) {
    check(kfft_cuda_copy(on.get(), src, dst, bytes, stream));
}

inline void synchronize(const device &on, void *stream = nullptr) { check(kfft_cuda_synchronize(on.get(), stream)); }

}  // namespace kfft::cuda

#endif  // KESTRELFFT_CUDA_HPP
