//! A problem: a plan's descriptor and one way to execute it.

use kestrelfft::*;

use super::layout::packed_strides;

/// Declares an enum of ABI constants with their names in a problem string. The first is the default.
macro_rules! constants {
    ($type:ident: $first:ident = $first_value:expr, $first_name:literal; $($other:ident = $value:expr, $name:literal;)+) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[repr(i32)]
        pub enum $type {
            #[default]
            $first = $first_value,
            $($other = $value),+
        }

        impl $type {
            pub const ALL: &[Self] = &[Self::$first, $(Self::$other),+];
            const NAMES: &[&str] = &[$first_name, $($name),+];
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str(match self {
                    Self::$first => $first_name,
                    $(Self::$other => $name),+
                })
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::NAMES.iter().position(|&name| name == text);
                found.map(|at| Self::ALL[at]).ok_or_else(|| format!("expected one of {}", Self::NAMES.join(", ")))
            }
        }
    };
}

constants! { Kind:
    Complex = KFFT_KIND_COMPLEX, "c2c";
    Real = KFFT_KIND_REAL, "r2c";
    Trig = KFFT_KIND_R2R, "r2r";
}
constants! { Precision:
    F32 = KFFT_PRECISION_F32, "f32";
    F64 = KFFT_PRECISION_F64, "f64";
    F16 = KFFT_PRECISION_F16, "f16";
}
constants! { Norm:
    Backward = KFFT_NORM_BACKWARD, "backward";
    Ortho = KFFT_NORM_ORTHO, "ortho";
    Forward = KFFT_NORM_FORWARD, "forward";
    None = KFFT_NORM_NONE, "none";
}
constants! { Operation:
    Forward = KFFT_FORWARD, "forward";
    Inverse = KFFT_INVERSE, "inverse";
    Convolve = KFFT_CONVOLVE, "convolve";
}
constants! { Shift:
    None = KFFT_SHIFT_NONE, "0";
    Fft = KFFT_SHIFT_FFTSHIFT, "fft";
    Ifft = KFFT_SHIFT_IFFTSHIFT, "ifft";
}
constants! { Trig:
    Dct1 = KFFT_DCT_1, "dct1";
    Dct2 = KFFT_DCT_2, "dct2";
    Dct3 = KFFT_DCT_3, "dct3";
    Dct4 = KFFT_DCT_4, "dct4";
    Dst1 = KFFT_DST_1, "dst1";
    Dst2 = KFFT_DST_2, "dst2";
    Dst3 = KFFT_DST_3, "dst3";
    Dst4 = KFFT_DST_4, "dst4";
}

/// How an array is stored. Each list has an entry per axis, or is empty for the default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Side {
    pub strides: Vec<i64>,
    pub extent: Vec<usize>,
    pub origin: Vec<usize>,
    pub shift: Vec<Shift>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problem {
    pub kind: Kind,
    pub precision: Precision,
    pub norm: Norm,
    pub operation: Operation,
    pub shape: Vec<usize>,
    /// The transformed axes, ascending.
    pub axes: Vec<usize>,
    /// For Kind::Trig: the type of each of `axes`.
    pub trig: Vec<Trig>,
    pub signal: Side,
    pub spectrum: Side,
    /// Of a convolution. It has no shift of its own.
    pub output: Side,
    pub filter_strides: Vec<i64>,
    pub window_strides: Vec<i64>,
    pub power: bool,
    pub correlate: bool,
    pub window: bool,
    pub complex_window: bool,
    pub measure: bool,
    /// KFFT_PREPARE_ bits. None: just what the problem runs.
    pub prepare: Option<u32>,
    /// If input and output share a buffer: how many bytes after the input the output begins.
    pub overlap: Option<isize>,
    /// How many bytes the views of the input, output, filter and window lie past an aligned address.
    pub views: Vec<usize>,
    /// Where those four arrays begin in their views.
    pub offsets: Vec<usize>,
    /// A smaller length of the first batch axis, for the execution.
    pub run_batch: Option<usize>,
    pub overwrite: bool,
    pub scratch_cap: Option<usize>,
    pub seed: Option<u64>,
    /// Use an input whose transform has a closed form, instead of random numbers.
    pub tones: bool,
}

impl Problem {
    /// `batch` packed forward transforms.
    pub fn batched(kind: Kind, precision: Precision, batch: usize, lengths: &[usize]) -> Self {
        let (shape, axes) = ([&[batch], lengths].concat(), (1..=lengths.len()).collect());
        Self { kind, precision, shape, axes, ..Self::default() }
    }

    /// In place, with real rows padded as FFTW does it. A problem that has signal strides keeps them.
    pub fn in_place(mut self) -> Self {
        if let Some(axis) = self.halved_axis().filter(|_| self.signal.strides.is_empty()) {
            let mut padded = self.shape.clone();
            padded[axis] = 2 * self.bins()[axis];
            self.signal.strides = packed_strides(&padded);
        }
        Self { overlap: Some(0), ..self }
    }

    pub fn lengths(&self) -> Vec<usize> {
        self.axes.iter().map(|&axis| self.shape[axis]).collect()
    }

    pub fn points(&self) -> usize {
        self.shape.iter().fold(1, |points, &len| points.saturating_mul(len))
    }

    pub fn halved_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| self.kind == Kind::Real)
    }

    /// The shape of the spectrum.
    pub fn bins(&self) -> Vec<usize> {
        let mut bins = self.shape.clone();
        self.halved_axis().into_iter().for_each(|axis| bins[axis] = bins[axis] / 2 + 1);
        bins
    }

    pub fn first_batch_axis(&self) -> Option<usize> {
        (0..self.shape.len()).find(|axis| !self.axes.contains(axis))
    }

    /// Whether it is nothing more than `batched`, for some operation and norm, perhaps `in_place`.
    pub fn is_plain(&self) -> bool {
        let lengths = self.lengths();
        let leading_batch = self.shape.len() - lengths.len() <= 1 && self.axes.last() == Some(&(self.shape.len() - 1));
        let Self { kind, precision, norm, operation, measure, prepare, seed, tones, .. } = *self;
        let (shape, axes, trig) = (self.shape.clone(), self.axes.clone(), self.trig.clone());
        let plain = Self { kind, precision, norm, operation, shape, axes, trig, ..Self::default() };
        let plain = Self { measure, prepare, seed, tones, ..plain };
        leading_batch && self.shape.ends_with(&lengths) && (*self == plain || *self == plain.in_place())
    }

    pub fn plan_desc(&self) -> kfft_plan_desc {
        let bits = |flags: &[(bool, u32)]| flags.iter().filter(|(set, _)| *set).map(|(_, bit)| bit).sum();
        let lengths = |list: &[usize]| per_axis(list, |len| len as u64);
        let strides = |list: &[i64]| per_axis(list, |stride| stride);
        let shifts = |list: &[Shift]| per_axis(list, |shift| shift as i32);
        let mut r2r = [0; KFFT_MAX_RANK];
        self.axes.iter().zip(&self.trig).for_each(|(&axis, &trig)| r2r[axis] = trig as i32);
        kfft_plan_desc {
            kind: self.kind as i32,
            precision: self.precision as i32,
            norm: self.norm as i32,
            rank: self.shape.len() as u32,
            axes: self.axes.iter().map(|axis| 1 << axis).sum(),
            shape: lengths(&self.shape),
            signal_strides: strides(&self.signal.strides),
            spectrum_strides: strides(&self.spectrum.strides),
            r2r,
            flags: bits(&[
                (self.power, KFFT_PLAN_POWER),
                (self.correlate, KFFT_PLAN_CORRELATE),
                (self.complex_window, KFFT_PLAN_COMPLEX_WINDOW),
                (self.measure, KFFT_PLAN_MEASURE),
            ]),
            prepare: self.prepare.unwrap_or(bits(&[
                (self.operation == Operation::Forward, KFFT_PREPARE_FORWARD),
                (self.operation == Operation::Inverse, KFFT_PREPARE_INVERSE),
                (self.operation == Operation::Convolve, KFFT_PREPARE_CONVOLVE),
                (self.overlap == Some(0), KFFT_PREPARE_IN_PLACE),
                (self.window, KFFT_PREPARE_WINDOW),
            ])),
            signal_extent: lengths(&self.signal.extent),
            signal_origin: lengths(&self.signal.origin),
            signal_shift: shifts(&self.signal.shift),
            spectrum_extent: lengths(&self.spectrum.extent),
            spectrum_origin: lengths(&self.spectrum.origin),
            spectrum_shift: shifts(&self.spectrum.shift),
            output_extent: lengths(&self.output.extent),
            output_origin: lengths(&self.output.origin),
            output_strides: strides(&self.output.strides),
            filter_strides: strides(&self.filter_strides),
            window_strides: strides(&self.window_strides),
            ..Default::default()
        }
    }
}

/// An entry of a list that may be empty.
pub fn entry<T: Copy + Default>(list: &[T], at: usize) -> T {
    list.get(at).copied().unwrap_or_default()
}

fn per_axis<T: Copy + Default, U>(list: &[T], convert: impl Fn(T) -> U) -> [U; KFFT_MAX_RANK] {
    std::array::from_fn(|axis| convert(entry(list, axis)))
}
