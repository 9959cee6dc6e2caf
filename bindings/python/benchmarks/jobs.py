"""Whole jobs, each written for PyTorch alone and as a fused function."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import torch

import kestrelfft as kf

Tensor: TypeAlias = Any

DEVICE = "cuda"


class Job(NamedTuple):
    name: str
    size: str
    eager: Callable[..., Tensor]
    fused: Any
    arguments: Callable[[], tuple[Any, ...]]


def real(*shape: int) -> Tensor:
    return torch.randn(shape, device=DEVICE)


def cplx(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.complex64, device=DEVICE)


def hann(length: int) -> Tensor:
    return torch.hann_window(length, device=DEVICE)


def spectrogram(n_fft: int, clips: int, samples: int) -> Job:
    def eager(x: Tensor, window: Tensor) -> Tensor:
        spectra = torch.stft(x, n_fft, n_fft // 4, window=window, return_complex=True)
        return 10 * torch.log10(spectra.abs() ** 2 + 1e-3)

    @kf.fuse
    def fused(x: Tensor, window: Tensor) -> Tensor:
        return 10 * kf.log10(abs(kf.stft(x, n_fft, n_fft // 4, window=window)) ** 2 + 1e-3)

    size = f"{clips} x {samples}, frames of {n_fft}"
    return Job("Log-power spectrogram", size, eager, fused, lambda: (real(clips, samples), hann(n_fft)))


def gated_convolution(batch: int, channels: int, length: int) -> Job:
    def job(fft: Any, x: Tensor, before: Tensor, after: Tensor, filters: Tensor) -> Tensor:
        spectra = fft.rfft(x * before, n=2 * length) * fft.rfft(filters, n=2 * length)
        return fft.irfft(spectra, n=2 * length)[..., :length] * after

    def arguments() -> tuple[Any, ...]:
        return *(real(batch, channels, length) for _ in range(3)), real(channels, length)

    size = f"{batch} x {channels} x {length}"
    return Job("Gated convolution", size, lambda *x: job(torch.fft, *x), kf.fuse(lambda *x: job(kf, *x)), arguments)


def pulse_compression(pulses: int, samples: int) -> Job:
    def job(fft: Any, echoes: Tensor, pulse: Tensor) -> Tensor:
        return abs(fft.ifft(fft.fft(echoes) * pulse.conj()))

    eager, fused = lambda *x: job(torch.fft, *x), kf.fuse(lambda *x: job(kf, *x))
    return Job(
        "Pulse compression", f"{pulses} x {samples}", eager, fused, lambda: (cplx(pulses, samples), cplx(samples))
    )


def spectrometer(frames: int, channels: int) -> Job:
    def job(fft: Any, samples: Tensor, window: Tensor) -> Tensor:
        return (fft.fft(torch.view_as_complex(samples.float()) * window).abs() ** 2).mean(0)

    def arguments() -> tuple[Any, ...]:
        return torch.randint(-128, 128, (frames, channels, 2), dtype=torch.int8, device=DEVICE), hann(channels)

    size = f"{frames} x {channels}"
    return Job("8-bit spectrometer", size, lambda *x: job(torch.fft, *x), kf.fuse(lambda *x: job(kf, *x)), arguments)


def split_step(fields: int, side: int) -> Job:
    def job(fft: Any, exp: Any, field: Tensor, propagator: Tensor, strength: float) -> Tensor:
        return fft.ifft2(fft.fft2(field * exp(1j * strength * abs(field) ** 2)) * propagator)

    def arguments() -> tuple[Any, ...]:
        return cplx(fields, side, side), torch.exp(1j * real(side, side)), 0.1

    eager, fused = lambda *x: job(torch.fft, torch.exp, *x), kf.fuse(lambda *x: job(kf, kf.exp, *x))
    return Job("Split-step propagation", f"{fields} x {side} x {side}", eager, fused, arguments)


def phase_correlation(pairs: int, rows: int, columns: int) -> Job:
    def job(fft: Any, a: Tensor, b: Tensor) -> Tensor:
        cross = fft.rfft2(a) * fft.rfft2(b).conj()
        return fft.irfft2(cross / (abs(cross) + 1.0), s=(rows, columns))

    def arguments() -> tuple[Any, ...]:
        return real(pairs, rows, columns), real(pairs, rows, columns)

    size = f"{pairs} x {rows} x {columns}"
    return Job("Phase correlation", size, lambda *x: job(torch.fft, *x), kf.fuse(lambda *x: job(kf, *x)), arguments)


def mri(slices: int, coils: int, side: int) -> Job:
    def job(fft: Any, images: Tensor, maps: Tensor, mask: Tensor) -> Tensor:
        sampled = fft.fft2(images[:, None] * maps, norm="ortho") * mask
        return (fft.ifft2(sampled, norm="ortho") * maps.conj()).sum(1)

    def arguments() -> tuple[Any, ...]:
        return cplx(slices, side, side), cplx(slices, coils, side, side), (real(side, side) > 0).float()

    size = f"{slices} x {coils} x {side} x {side}"
    return Job("MRI normal operator", size, lambda *x: job(torch.fft, *x), kf.fuse(lambda *x: job(kf, *x)), arguments)


def stft(n_fft: int, clips: int, samples: int) -> Job:
    def job(module: Any, x: Tensor, window: Tensor) -> Tensor:
        return module.stft(x, n_fft, n_fft // 4, window=window, return_complex=True)

    size = f"{clips} x {samples}, frames of {n_fft}"
    eager, fused = lambda *x: job(torch, *x), kf.fuse(lambda *x: job(kf, *x))
    return Job("stft", size, eager, fused, lambda: (real(clips, samples), hann(n_fft)))


def istft(n_fft: int, clips: int, samples: int) -> Job:
    def job(module: Any, spectra: Tensor, window: Tensor) -> Tensor:
        return module.istft(spectra, n_fft, n_fft // 4, window=window, length=samples)

    def arguments() -> tuple[Any, ...]:
        forward = stft(n_fft, clips, samples)
        x, window = forward.arguments()
        return forward.eager(x, window), window

    size = f"{clips} x {samples}, frames of {n_fft}"
    return Job("istft", size, lambda *x: job(torch, *x), kf.fuse(lambda *x: job(kf, *x)), arguments)


# The first has lengths that are powers of two. The second has those that instruments and data sets often have.
SUITES = {
    "main": [
        spectrogram(1024, 64, 2**20),
        gated_convolution(32, 1024, 2048),
        pulse_compression(8192, 4096),
        spectrometer(131072, 1024),
        split_step(32, 1024),
        phase_correlation(64, 1024, 1024),
        mri(32, 16, 256),
        stft(1024, 32, 2**20),
        istft(1024, 32, 2**20),
    ],
    "other": [
        spectrogram(400, 128, 480000),
        gated_convolution(8, 768, 8192),
        pulse_compression(6000, 6000),
        spectrometer(32768, 4096),
        split_step(8, 2048),
        phase_correlation(32, 1080, 1920),
        mri(24, 15, 320),
        stft(2048, 32, 1323000),
        istft(512, 64, 480000),
    ],
}
