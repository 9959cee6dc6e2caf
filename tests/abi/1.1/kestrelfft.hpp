// KestrelFFT for C++17: move-only owners of the handles, and exceptions. Link with -lkestrelfft.
//
// kfft_queue_fft(queue, ...) is queue.fft(...), and so on: the arguments keep their order, the result is returned, and
// kestrelfft.h documents each call. Descriptors need no struct_size. Any call that has no method here is written as
// kfft::check(kfft_pool_trim(pool.get(), 0)).

#ifndef KESTRELFFT_HPP
#define KESTRELFFT_HPP

#include <complex>
#include <cstdint>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kestrelfft.h"

namespace kfft {

/// A failed call. what() is the library's sentence about it.
class error : public std::runtime_error {
public:
    error(kfft_status status, const std::string &sentence) : std::runtime_error(sentence), status_(status) {}
    kfft_status status() const noexcept { return status_; }

private:
    kfft_status status_;
};

/// Throws unless the C call that has just returned `status` succeeded.
inline void check(kfft_status status) {
    if (status != KFFT_OK) throw error(status, kfft_last_error());
}

/// The names in here may change. What the owners inherit from `owner` does not.
namespace detail {

/// Owns one handle, or none. As with a smart pointer, const applies to the handle and not to the object behind it.
template <class Handle, kfft_status (*Release)(Handle *)>
class owner {
public:
    owner() noexcept = default;
    /// Adopts a handle from the C interface.
    explicit owner(Handle *handle) noexcept : handle_(handle) {}
    owner(owner &&other) noexcept : handle_(other.detach()) {}
    owner &operator=(owner &&other) noexcept {
        reset(other.detach());
        return *this;
    }
    ~owner() { reset(); }

    /// The handle, which stays owned.
    Handle *get() const noexcept { return handle_; }
    /// The handle, which the caller must now release.
    [[nodiscard]] Handle *detach() noexcept { return std::exchange(handle_, nullptr); }
    /// Releases the handle, and adopts another.
    void reset(Handle *handle = nullptr) noexcept {
        Handle *old = std::exchange(handle_, handle);
        if (old && old != handle) Release(old);
    }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

private:
    Handle *handle_ = nullptr;
};

/// Owns the handle that a C function stores through its last argument.
template <class Owner, class Function, class... Arguments>
Owner created(Function function, Arguments... arguments) {
    decltype(Owner().get()) handle = nullptr;
    check(function(arguments..., &handle));
    return Owner(handle);
}

template <class Struct>
Struct sized(Struct fields = {}) {
    fields.struct_size = sizeof fields;
    return fields;
}

/// The struct that a C function fills through its last argument.
template <class Struct, class Function, class... Arguments>
Struct queried(Function function, Arguments... arguments) {
    auto result = sized<Struct>();
    check(function(arguments..., &result));
    return result;
}

/// C has one list for the arrays that are read and those that are written.
inline std::vector<void *> without_const(const std::vector<const void *> &arrays) {
    std::vector<void *> pointers;
    for (const void *array : arrays) pointers.push_back(const_cast<void *>(array));
    return pointers;
}

template <class Element>
constexpr std::uint32_t element_bytes() {
    static_assert(std::is_trivially_copyable_v<Element> && !std::is_pointer_v<Element>,
                  "a buffer's elements must be plain data");
    return sizeof(Element);
}

template <class Container>
std::uint64_t bytes_of(Container &values) {
    return std::uint64_t{element_bytes<std::remove_pointer_t<decltype(std::data(values))>>()} * std::size(values);
}

template <class Container>
void check_holds(const std::string &name, const Container &values, std::uint32_t format, std::uint64_t bytes) {
    using element = std::remove_cv_t<std::remove_pointer_t<decltype(std::data(values))>>;
    constexpr bool is_f32 = std::is_same_v<element, float> || std::is_same_v<element, std::complex<float>>;
    constexpr bool is_f64 = std::is_same_v<element, double> || std::is_same_v<element, std::complex<double>>;
    const std::uint32_t number = format % KFFT_FORMAT_COMPLEX;
    if (bytes > 0 && ((is_f32 && number != KFFT_FORMAT_F32) || (is_f64 && number != KFFT_FORMAT_F64))) {
        throw error(KFFT_ERROR_INVALID_ARGUMENT,
                    name + " holds " + (is_f32 ? "floats" : "doubles") + ", but the plan has other numbers there");
    }
    if (bytes_of(values) < bytes) {
        throw error(KFFT_ERROR_INVALID_ARGUMENT, name + " has " + std::to_string(bytes_of(values)) +
                    " bytes, but the plan needs " + std::to_string(bytes));
    }
}

template <class Real>
struct signal {
    static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                  "a signal's elements must be float, double or std::complex of one of them");
    static constexpr std::int32_t kind = KFFT_KIND_REAL;
    static constexpr std::int32_t precision = std::is_same_v<Real, float> ? KFFT_PRECISION_F32 : KFFT_PRECISION_F64;
};

template <class Real>
struct signal<std::complex<Real>> : signal<Real> {
    static constexpr std::int32_t kind = KFFT_KIND_COMPLEX;
};

template <class Number>
constexpr std::uint32_t format(const Number *) {
    constexpr bool is_float = std::is_same_v<Number, float>, is_double = std::is_same_v<Number, double>;
    constexpr bool is_signed = std::is_signed_v<Number>;
    static_assert(is_float || is_double || (std::is_integral_v<Number> && sizeof(Number) <= (is_signed ? 8 : 4)),
                  "no format holds this type");
    if (is_float || is_double) return is_float ? KFFT_FORMAT_F32 : KFFT_FORMAT_F64;
    if (std::is_same_v<Number, bool>) return KFFT_FORMAT_BOOL;
    switch (sizeof(Number)) {
    case 1: return is_signed ? KFFT_FORMAT_I8 : KFFT_FORMAT_U8;
    case 2: return is_signed ? KFFT_FORMAT_I16 : KFFT_FORMAT_U16;
    case 4: return is_signed ? KFFT_FORMAT_I32 : KFFT_FORMAT_U32;
    default: return KFFT_FORMAT_I64;
    }
}

template <class Real>
constexpr std::uint32_t format(const std::complex<Real> *) {
    return format(static_cast<const Real *>(nullptr)) | KFFT_FORMAT_COMPLEX;
}

/// Points two fields of a descriptor to a list. An empty one leaves them as they are.
template <class Element>
void lend(const std::vector<Element> &list, const Element *&pointer, std::uint32_t &count) {
    if (list.empty()) return;
    pointer = list.data();
    count = list.size() < UINT32_MAX ? static_cast<std::uint32_t>(list.size()) : UINT32_MAX;
}

}  // namespace detail

/// The KFFT_FORMAT_ value of an array of `Element`: bool, an integer, float, double, or std::complex of the last two.
template <class Element>
inline constexpr std::uint32_t format_of = detail::format(static_cast<const Element *>(nullptr));

/// Declares a packed array of `Element` for a plan's formulas. It repeats along the axes whose bits `broadcast` has.
template <class Element>
constexpr kfft_array_desc array_of(const char *name, std::uint32_t broadcast = 0) {
    return {name, format_of<Element>, broadcast, 0, 0, 0, {}, nullptr};
}

class device : public detail::owner<kfft_device, kfft_device_release> {
public:
    using owner::owner;

    [[nodiscard]] static device create(kfft_device_desc desc = {}) {
        desc = detail::sized(desc);
        return detail::created<device>(kfft_device_create, &desc);
    }

    kfft_device_info get_info() const { return detail::queried<kfft_device_info>(kfft_device_get_info, get()); }
    void finish() const { check(kfft_device_finish(get(), KFFT_FOREVER)); }
};

class pool : public detail::owner<kfft_pool, kfft_pool_release> {
public:
    using owner::owner;

    [[nodiscard]] static pool create(const device &parent, kfft_pool_desc desc = {}) {
        desc = detail::sized(desc);
        return detail::created<pool>(kfft_pool_create, parent.get(), &desc);
    }

    kfft_pool_stats get_stats() const { return detail::queried<kfft_pool_stats>(kfft_pool_get_stats, get()); }
};

class buffer : public detail::owner<kfft_buffer, kfft_buffer_release> {
public:
    using owner::owner;

    [[nodiscard]] static buffer create(const pool &parent, std::uint64_t bytes, std::uint32_t flags = 0) {
        return detail::created<buffer>(kfft_buffer_create, parent.get(), bytes, flags);
    }

    /// Room for a packed array of `Element`, as in create_shaped<float>(pool, {rows, columns}).
    template <class Element>
    [[nodiscard]] static buffer create_shaped(const pool &parent, std::initializer_list<std::uint64_t> shape,
                                              std::uint32_t flags = 0) {
        return detail::created<buffer>(kfft_buffer_create_shaped, parent.get(), detail::element_bytes<Element>(),
                                       static_cast<std::uint32_t>(shape.size()), shape.begin(), flags, nullptr);
    }

    [[nodiscard]] buffer view(std::uint64_t offset, std::uint64_t bytes) const {
        return detail::created<buffer>(kfft_buffer_view, get(), offset, bytes);
    }

    template <class Element>
    Element *map() const {
        void *address = nullptr;
        check(kfft_buffer_map(get(), &address));
        return static_cast<Element *>(address);
    }

    void commit() const { check(kfft_buffer_commit(get())); }
    kfft_buffer_info get_info() const { return detail::queried<kfft_buffer_info>(kfft_buffer_get_info, get()); }
};

class plan : public detail::owner<kfft_plan, kfft_plan_release> {
public:
    using owner::owner;

    [[nodiscard]] static plan create(const device &parent, kfft_plan_desc desc) {
        desc = detail::sized(desc);
        return detail::created<plan>(kfft_plan_create, parent.get(), &desc);
    }

    /// The lists fill the descriptor's pointers and counts of the same names.
    [[nodiscard]] static plan create(const device &parent, kfft_plan_desc desc,
                                     const std::vector<kfft_array_desc> &arrays,
                                     const std::vector<kfft_frames> &input_frames = {},
                                     const std::vector<kfft_frames> &output_frames = {}) {
        detail::lend(arrays, desc.arrays, desc.array_count);
        detail::lend(input_frames, desc.input_frames, desc.input_frames_count);
        detail::lend(output_frames, desc.output_frames, desc.output_frames_count);
        return create(parent, desc);
    }

    /// `Element` is the signal's type, which gives the kind and the precision: float, double or std::complex of one.
    template <class Element>
    [[nodiscard]] static plan create_1d(const device &parent, std::uint64_t batch, std::uint64_t n) {
        return packed<Element>(kfft_plan_create_1d, parent, batch, n);
    }

    template <class Element>
    [[nodiscard]] static plan create_2d(const device &parent, std::uint64_t batch, std::uint64_t rows,
                                        std::uint64_t columns) {
        return packed<Element>(kfft_plan_create_2d, parent, batch, rows, columns);
    }

    template <class Element>
    [[nodiscard]] static plan create_3d(const device &parent, std::uint64_t batch, std::uint64_t planes,
                                        std::uint64_t rows, std::uint64_t columns) {
        return packed<Element>(kfft_plan_create_3d, parent, batch, planes, rows, columns);
    }

    kfft_plan_info get_info(std::int32_t operation) const {
        return detail::queried<kfft_plan_info>(kfft_plan_get_info, get(), operation);
    }

    kfft_array_info get_array_info(std::uint32_t index) const {
        return detail::queried<kfft_array_info>(kfft_plan_get_array_info, get(), index);
    }

private:
    template <class Element, class Function, class... Lengths>
    static plan packed(Function function, const device &parent, Lengths... lengths) {
        using signal = detail::signal<Element>;
        return detail::created<plan>(function, parent.get(), signal::kind, signal::precision, lengths...);
    }
};

class kernel : public detail::owner<kfft_kernel, kfft_kernel_release> {
public:
    using owner::owner;

    [[nodiscard]] static kernel create(const device &parent, kfft_kernel_desc desc) {
        desc = detail::sized(desc);
        return detail::created<kernel>(kfft_kernel_create, parent.get(), &desc);
    }

    kfft_kernel_info get_info() const { return detail::queried<kfft_kernel_info>(kfft_kernel_get_info, get()); }
};

class semaphore : public detail::owner<kfft_semaphore, kfft_semaphore_release> {
public:
    using owner::owner;

    [[nodiscard]] static semaphore create(const device &parent, std::uint32_t flags = 0) {
        return detail::created<semaphore>(kfft_semaphore_create, parent.get(), flags);
    }

    void signal(std::uint64_t value) const { check(kfft_semaphore_signal(get(), value)); }
    void wait(std::uint64_t value) const { check(kfft_semaphore_wait(get(), value, KFFT_FOREVER)); }
};

/// Offsets and lengths are in bytes. A container is anything contiguous with std::data and std::size.
class queue : public detail::owner<kfft_queue, kfft_queue_release> {
public:
    using owner::owner;

    [[nodiscard]] static queue create(const device &parent, kfft_queue_desc desc = {}) {
        desc = detail::sized(desc);
        return detail::created<queue>(kfft_queue_create, parent.get(), &desc);
    }

    void write(const buffer &dst, std::uint64_t offset, const void *src, std::uint64_t bytes) const {
        check(kfft_queue_write(get(), dst.get(), offset, src, bytes));
    }

    template <class Container>
    void write(const buffer &dst, std::uint64_t offset, const Container &src) const {
        write(dst, offset, std::data(src), detail::bytes_of(src));
    }

    void read(const buffer &src, std::uint64_t offset, void *dst, std::uint64_t bytes) const {
        check(kfft_queue_read(get(), src.get(), offset, dst, bytes));
    }

    /// Fills the container, whose size stays as it is.
    template <class Container>
    void read(const buffer &src, std::uint64_t offset, Container &&dst) const {
        read(src, offset, std::data(dst), detail::bytes_of(dst));
    }

    /// The whole buffer, which must hold a whole number of elements.
    template <class Element>
    [[nodiscard]] std::vector<Element> read_all(const buffer &src) const {
        const std::uint64_t bytes = src.get_info().bytes, each = detail::element_bytes<Element>();
        if (bytes % each != 0) {
            throw error(KFFT_ERROR_INVALID_ARGUMENT, "src has " + std::to_string(bytes) +
                        " bytes, which is not a multiple of the element's " + std::to_string(each));
        }
        std::vector<Element> values(bytes / each);
        read(src, 0, values);
        return values;
    }

    void copy(const buffer &src, std::uint64_t src_offset, const buffer &dst, std::uint64_t dst_offset,
              std::uint64_t bytes) const {
        check(kfft_queue_copy(get(), src.get(), src_offset, dst.get(), dst_offset, bytes));
    }

    template <class Element>
    void fill(const buffer &dst, std::uint64_t offset, std::uint64_t bytes, const Element &pattern) const {
        check(kfft_queue_fill(get(), dst.get(), offset, bytes, &pattern, detail::element_bytes<Element>()));
    }

    void fft(const plan &transform, std::int32_t direction, const buffer &input, const buffer &output) const {
        check(kfft_queue_fft(get(), transform.get(), direction, input.get(), output.get()));
    }

    void convolve(const plan &transform, const buffer &filter, const buffer &input, const buffer &output) const {
        check(kfft_queue_convolve(get(), transform.get(), filter.get(), input.get(), output.get()));
    }

    void execute(const plan &transform, std::int32_t operation, kfft_exec_desc desc, const buffer &input,
                 const buffer &output) const {
        desc = detail::sized(desc);
        check(kfft_queue_execute(get(), transform.get(), operation, &desc, input.get(), output.get()));
    }

    /// With the plan's named arrays and scalars, in its order. An input or output that it does not use is `{}`.
    void execute(const plan &transform, std::int32_t operation, kfft_exec_desc desc, const buffer &input,
                 const buffer &output, const std::vector<std::reference_wrapper<const buffer>> &arrays,
                 const std::vector<double> &scalars = {}) const {
        std::vector<kfft_buffer *> handles;
        for (const buffer &array : arrays) handles.push_back(array.get());
        detail::lend(handles, desc.arrays, desc.array_count);
        detail::lend(scalars, desc.scalars, desc.scalar_count);
        execute(transform, operation, desc, input, output);
    }

    void dispatch(const kernel &code, kfft_dispatch_desc desc, std::uint32_t groups_x, std::uint32_t groups_y = 1,
                  std::uint32_t groups_z = 1) const {
        desc = detail::sized(desc);
        check(kfft_queue_dispatch(get(), code.get(), &desc, groups_x, groups_y, groups_z));
    }

    void signal_semaphore(const semaphore &counter, std::uint64_t value) const {
        check(kfft_queue_signal_semaphore(get(), counter.get(), value));
    }

    void wait_semaphore(const semaphore &counter, std::uint64_t value, std::uint32_t flags = 0) const {
        check(kfft_queue_wait_semaphore(get(), counter.get(), value, flags));
    }

    /// Returns the ticket.
    std::uint64_t submit() const {
        std::uint64_t ticket = 0;
        check(kfft_queue_submit(get(), &ticket));
        return ticket;
    }

    void wait(std::uint64_t ticket) const { check(kfft_queue_wait(get(), ticket, KFFT_FOREVER)); }
    void finish() const { check(kfft_queue_finish(get(), KFFT_FOREVER)); }

    /// With a timeout, false means not yet.
    [[nodiscard]] bool wait(std::uint64_t ticket, std::uint64_t timeout_ns) const {
        return in_time(kfft_queue_wait(get(), ticket, timeout_ns));
    }

    [[nodiscard]] bool finish(std::uint64_t timeout_ns) const { return in_time(kfft_queue_finish(get(), timeout_ns)); }

private:
    static bool in_time(kfft_status status) {
        if (status != KFFT_ERROR_TIMEOUT) check(status);
        return status == KFFT_OK;
    }
};

/// Arrays in the caller's own memory, of any size: kfft_host_fft(plan, ...) is kfft::host::fft(plan, ...), and so on.
namespace host {

/// Gets the fraction that is done. An exception cancels the transform, and comes out of the call.
struct progress_function : std::function<void(double)> {
    progress_function() = default;
    template <class Function, class Result = std::invoke_result_t<Function &, double>>
    progress_function(Function report) : std::function<void(double)>(std::move(report)) {
        static_assert(std::is_void_v<Result>, "a progress function returns nothing, and cancels by throwing");
    }
};

inline void execute(const plan &transform, std::int32_t operation, kfft_host_exec_desc desc, const void *input,
                    void *output, const progress_function &progress = {}) {
    std::pair<const progress_function &, std::exception_ptr> state(progress, nullptr);
    if (progress) {
        desc.progress_user = &state;
        desc.progress = [](void *user, double fraction) noexcept -> std::int32_t {
            auto &[function, thrown] = *static_cast<decltype(state) *>(user);
            try {
                function(fraction);
            } catch (...) {
                thrown = std::current_exception();
            }
            return thrown != nullptr;
        };
    }
    desc = detail::sized(desc);
    const kfft_status status = kfft_host_execute(transform.get(), operation, &desc, input, output);
    if (state.second) std::rethrow_exception(state.second);
    check(status);
}

/// With the plan's named arrays and scalars, in its order.
inline void execute(const plan &transform, std::int32_t operation, kfft_host_exec_desc desc, const void *input,
                    void *output, const std::vector<const void *> &arrays, const std::vector<double> &scalars = {},
                    const progress_function &progress = {}) {
    const std::vector<void *> pointers = detail::without_const(arrays);
    detail::lend(pointers, desc.arrays, desc.array_count);
    detail::lend(scalars, desc.scalars, desc.scalar_count);
    execute(transform, operation, desc, input, output, progress);
}

inline void fft(const plan &transform, std::int32_t direction, const void *input, void *output) {
    check(kfft_host_fft(transform.get(), direction, input, output));
}

/// For contiguous containers. One that is too short is refused, and so are floats or doubles of the wrong precision.
template <class Input, class Output, class = decltype(std::data(std::declval<const Input &>()))>
void fft(const plan &transform, std::int32_t direction, const Input &input, Output &&output) {
    const kfft_plan_info info = transform.get_info(direction);
    detail::check_holds("input", input, info.input_format, info.input_bytes);
    detail::check_holds("output", output, info.output_format, info.output_bytes);
    fft(transform, direction, static_cast<const void *>(std::data(input)), static_cast<void *>(std::data(output)));
}

inline kfft_host_info prepare(const plan &transform, std::int32_t operation, kfft_host_exec_desc desc = {},
                              const void *input = nullptr, const void *output = nullptr) {
    desc = detail::sized(desc);
    return detail::queried<kfft_host_info>(kfft_host_prepare, transform.get(), operation, &desc, input, output);
}

}  // namespace host

}  // namespace kfft

#endif  // KESTRELFFT_HPP
