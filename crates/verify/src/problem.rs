//! A problem: a transform, and one way to execute it.

use crate::names::named;
use crate::precision::Precision;
use crate::shape::packed_strides;

/// The most axes that a problem can have, batch axes included.
pub const MAX_RANK: usize = 8;

named! {
    /// What a signal and its spectrum are made of.
    Kind {
        /// Both are complex.
        Complex = "c2c",
        /// The signal is real, and the spectrum holds half of the bins along the last transformed axis.
        Real = "r2c",
        /// Both are real: a cosine or sine transform.
        Trig = "r2r",
    }
}

named! {
    /// Which direction is scaled, by NumPy's names. `None` scales neither.
    Norm {
        Backward = "backward",
        Ortho = "ortho",
        Forward = "forward",
        None = "none",
    }
}

named! {
    /// What an execution computes.
    Operation {
        Forward = "forward",
        Inverse = "inverse",
        /// A forward transform, a product with the filter, and an inverse transform.
        Convolve = "convolve",
    }
}

named! {
    /// How an axis is rotated in its buffer: not at all, as by NumPy's `fftshift`, or as by its `ifftshift`.
    Shift {
        None = "0",
        Fft = "fft",
        Ifft = "ifft",
    }
}

named! {
    /// The type of a cosine or sine transform, as SciPy numbers them.
    Trig {
        Dct1 = "dct1",
        Dct2 = "dct2",
        Dct3 = "dct3",
        Dct4 = "dct4",
        Dst1 = "dst1",
        Dst2 = "dst2",
        Dst3 = "dst3",
        Dst4 = "dst4",
    }
}

impl Trig {
    /// The distance between the two axes of symmetry of a signal of `len` points.
    pub(crate) fn half_period(self, len: usize) -> usize {
        match self {
            Self::Dct1 => len - 1,
            Self::Dst1 => len + 1,
            _ => len,
        }
    }
}

/// What a problem says of one array's layout. Each list has an entry per axis, or is empty for the default.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LayoutOptions {
    pub strides: Vec<isize>,
    pub extent: Vec<usize>,
    pub origin: Vec<usize>,
    pub shift: Vec<Shift>,
}

/// A transform, and one way to execute it.
///
/// It parses from and prints as `KIND:PRECISION:SHAPE[:OPTION]...`. Most fields are options of the same name, which
/// `docs/tool.md` lists. Only the syntax is checked, so that a problem can also be one that the library must refuse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problem {
    pub kind: Kind,
    pub precision: Precision,
    pub norm: Norm,
    pub operation: Operation,
    /// Of the signal, batch axes included.
    pub shape: Vec<usize>,
    /// The transformed axes, ascending.
    pub axes: Vec<usize>,
    /// For [`Kind::Trig`]: the type of each of `axes`.
    pub trig: Vec<Trig>,
    pub signal: LayoutOptions,
    pub spectrum: LayoutOptions,
    /// Of a convolution. It has no shift of its own.
    pub output: LayoutOptions,
    pub filter_strides: Vec<isize>,
    pub window_strides: Vec<isize>,
    pub power: bool,
    pub correlate: bool,
    pub window: bool,
    pub complex_window: bool,
    pub measure: bool,
    pub general: bool,
    /// `KFFT_PREPARE_` bits. None: just what the problem runs.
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
    /// Leave out the guard bytes around the buffers, for a memory checker to watch instead.
    pub unguarded: bool,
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

    /// Of the transformed axes.
    pub fn lengths(&self) -> Vec<usize> {
        self.axes.iter().map(|&axis| self.shape[axis]).collect()
    }

    /// In the whole batch.
    pub fn points(&self) -> usize {
        self.shape.iter().fold(1, |points, &len| points.saturating_mul(len))
    }

    /// The axis along which the spectrum of a real signal has only n / 2 + 1 bins.
    pub fn halved_axis(&self) -> Option<usize> {
        self.axes.last().copied().filter(|_| self.kind == Kind::Real)
    }

    /// The shape of the spectrum.
    pub fn bins(&self) -> Vec<usize> {
        let mut bins = self.shape.clone();
        self.halved_axis().into_iter().for_each(|axis| bins[axis] = bins[axis] / 2 + 1);
        bins
    }

    /// The slowest axis that is not transformed.
    pub fn first_batch_axis(&self) -> Option<usize> {
        (0..self.shape.len()).find(|axis| !self.axes.contains(axis))
    }

    /// Whether every batch axis is slower than every transformed one.
    pub fn batch_comes_first(&self) -> bool {
        self.axes.iter().copied().eq(self.shape.len() - self.axes.len()..self.shape.len())
    }

    /// Whether its arrays have no gaps but those of `in_place`, and it has no fused step and no unusual execution.
    pub fn is_packed(&self) -> bool {
        let Self { kind, precision, norm, operation, measure, general, prepare, unguarded, seed, tones, .. } = *self;
        let (shape, axes, trig) = (self.shape.clone(), self.axes.clone(), self.trig.clone());
        let packed = Self { kind, precision, norm, operation, shape, axes, trig, ..Self::default() };
        let packed = Self { measure, general, prepare, unguarded, seed, tones, ..packed };
        *self == packed || *self == packed.in_place()
    }

    /// Whether it is nothing more than `batched`, for some operation and norm, perhaps `in_place`.
    pub fn is_plain(&self) -> bool {
        self.is_packed() && self.batch_comes_first() && self.shape.len() - self.axes.len() <= 1
    }
}

/// An entry of a list that may be empty.
pub fn entry<T: Copy + Default>(list: &[T], at: usize) -> T {
    list.get(at).copied().unwrap_or_default()
}
