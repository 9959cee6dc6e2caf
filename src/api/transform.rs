//! The words that describe a transform.

use super::constants::constants;
use crate::ffi::*;

/// The most axes that an array may have, batch axes included.
pub const MAX_RANK: usize = KFFT_MAX_RANK;

constants! {
    /// What a plan's signal and spectrum are.
    Kind {
        /// A complex signal and a complex spectrum.
        Complex = KFFT_KIND_COMPLEX,
        /// A real signal. The complex spectrum keeps n / 2 + 1 bins of the last transformed axis.
        Real = KFFT_KIND_REAL,
        /// Cosine and sine transforms, from real to real. [`PlanBuilder::r2r`](crate::PlanBuilder::r2r) chooses them.
        R2r = KFFT_KIND_R2R,
        /// No transform: the spectrum is the signal, or what the formulas make of it. Without formulas it copies, casts
        /// and transposes.
        Map = KFFT_KIND_MAP,
    }
}

constants! {
    /// The type of a plan's real numbers.
    Precision {
        /// `f32`.
        F32 = KFFT_PRECISION_F32,
        /// `f64`.
        F64 = KFFT_PRECISION_F64,
        /// Input and output in [`f16`](half::f16). Arithmetic, filters and windows are `f32`.
        F16 = KFFT_PRECISION_F16,
    }
}

constants! {
    /// How the two directions are scaled.
    #[derive(Default)]
    Norm {
        /// The inverse is scaled by 1 / n.
        #[default]
        Backward = KFFT_NORM_BACKWARD,
        /// Both are scaled by 1 / sqrt(n). Cosine and sine transforms are orthogonalised as in SciPy.
        Ortho = KFFT_NORM_ORTHO,
        /// The forward transform is scaled by 1 / n.
        Forward = KFFT_NORM_FORWARD,
        /// Neither is scaled, as in FFTW and cuFFT.
        None = KFFT_NORM_NONE,
    }
}

constants! {
    /// A cosine or sine transform, as SciPy defines it. Its inverse is SciPy's `idct` or `idst` of the same type.
    R2r {
        /// DCT-I.
        Dct1 = KFFT_DCT_1,
        /// DCT-II, the usual cosine transform.
        Dct2 = KFFT_DCT_2,
        /// DCT-III.
        Dct3 = KFFT_DCT_3,
        /// DCT-IV.
        Dct4 = KFFT_DCT_4,
        /// DST-I.
        Dst1 = KFFT_DST_1,
        /// DST-II.
        Dst2 = KFFT_DST_2,
        /// DST-III.
        Dst3 = KFFT_DST_3,
        /// DST-IV.
        Dst4 = KFFT_DST_4,
    }
}

constants! {
    /// The order in which an axis is stored.
    #[derive(Default)]
    Shift {
        /// Index 0 comes first.
        #[default]
        None = KFFT_SHIFT_NONE,
        /// As NumPy's `fftshift` leaves it: index 0 lies at n / 2.
        FftShift = KFFT_SHIFT_FFTSHIFT,
        /// As NumPy's `ifftshift` leaves it.
        IfftShift = KFFT_SHIFT_IFFTSHIFT,
    }
}

constants! {
    /// What a plan can be run to do.
    Operation {
        /// Signal to spectrum, with the exponent -2 pi i.
        Forward = KFFT_FORWARD,
        /// Spectrum to signal.
        Inverse = KFFT_INVERSE,
        /// inverse(forward(input) * filter): a circular convolution, with the plan's norm on both transforms.
        Convolve = KFFT_CONVOLVE,
    }
}

bitflags::bitflags! {
    /// Options of a plan.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct PlanFlags: u32 {
        /// The forward transform stores |X|² as real numbers. The plan has no inverse.
        const POWER = KFFT_PLAN_POWER;
        /// Convolution multiplies by the conjugate of the filter, which gives correlation.
        const CORRELATE = KFFT_PLAN_CORRELATE;
        /// A window holds complex numbers instead of real ones. Only for operations whose input is complex.
        const COMPLEX_WINDOW = KFFT_PLAN_COMPLEX_WINDOW;
        /// Time the best few recipes instead of trusting the cost model. The device remembers the choice.
        const MEASURE = KFFT_PLAN_MEASURE;
        /// Use general kernels, which compile once for a whole range of lengths but run several times slower.
        const GENERAL = KFFT_PLAN_GENERAL;
    }
}

bitflags::bitflags! {
    /// What a plan compiles when it is built. Anything else compiles at its first use. If no operation is named, both
    /// directions are prepared.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Prepare: u32 {
        /// [`Operation::Forward`].
        const FORWARD = KFFT_PREPARE_FORWARD;
        /// [`Operation::Inverse`].
        const INVERSE = KFFT_PREPARE_INVERSE;
        /// [`Operation::Convolve`].
        const CONVOLVE = KFFT_PREPARE_CONVOLVE;
        /// Prepare the operations for use in place.
        const IN_PLACE = KFFT_PREPARE_IN_PLACE;
        /// Prepare the operations for use with a window.
        const WINDOW = KFFT_PREPARE_WINDOW;
        /// If no operation is named, prepare none.
        const NOTHING = KFFT_PREPARE_NOTHING;
        /// Prepare the operations for use with [`Arguments::overwrite_input`](crate::Arguments::overwrite_input).
        const OVERWRITE_INPUT = KFFT_PREPARE_OVERWRITE_INPUT;
    }
}
