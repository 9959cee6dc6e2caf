// The transform by its definition, in long double.
#ifndef REFERENCE_HPP
#define REFERENCE_HPP

#include <array>
#include <cmath>
#include <complex>
#include <type_traits>
#include <vector>

namespace reference {

using number = std::complex<long double>;

// Batch, planes, rows, columns.
using shape = std::array<std::size_t, 4>;

inline std::size_t points(const shape &lengths) { return lengths[0] * lengths[1] * lengths[2] * lengths[3]; }

template <class Element>
std::vector<Element> noise(std::size_t count) {
    unsigned state = 1;
    const auto next = [&] { return static_cast<float>((state = state * 75 % 65537)) / 32768 - 1; };
    std::vector<Element> values(count);
    for (Element &value : values) {
        value = next();
        if constexpr (!std::is_floating_point_v<Element>) value.imag(next());
    }
    return values;
}

// A real signal gives only the first half of each row.
template <class Element>
std::vector<number> dft(const std::vector<Element> &signal, const shape &lengths) {
    const std::size_t item = signal.size() / lengths[0], columns = lengths[3];
    std::vector<number> spectrum;
    for (std::size_t bin = 0; bin < signal.size(); bin++) {
        if (std::is_floating_point_v<Element> && bin % columns > columns / 2) continue;
        number sum = 0;
        for (std::size_t i = 0; i < item; i++) {
            long double turns = 0;
            for (std::size_t axis = 3, stride = 1; axis > 0; stride *= lengths[axis--]) {
                turns += static_cast<long double>((bin / stride) * (i / stride) % lengths[axis]) / lengths[axis];
            }
            sum += number(signal[bin - bin % item + i]) * std::polar(1.0L, -2 * std::acos(-1.0L) * turns);
        }
        spectrum.push_back(sum);
    }
    return spectrum;
}

// Within the documented bound on the relative L2 error.
template <class Real>
bool agrees(const std::vector<std::complex<Real>> &found, const std::vector<number> &exact) {
    if (found.size() != exact.size()) return false;
    long double error = 0, size = 0;
    for (std::size_t i = 0; i < exact.size(); i++) {
        error += std::norm(number(found[i]) - exact[i]);
        size += std::norm(exact[i]);
    }
    return std::sqrt(error / size) <= (std::is_same_v<Real, float> ? 5e-7L : 1.5e-15L);
}

}  // namespace reference

#endif
