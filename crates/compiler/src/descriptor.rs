//! A plan as the caller describes it. Checking it, and filling in its defaults, gives a problem for each operation.

use smallvec::smallvec;

use crate::error::{Error, Result, ensure};
use crate::format::{Format, Precision};
use crate::problem::{
    Axis, Kind, Layout, Norm, Operand, OperandId, Operation, PerAxis, Problem, Purpose, Role, Storage, Trig,
    packed_strides,
};

/// The numbers of the operands that follow the input and the output. They fix where kernels find each address, and the
/// driver's code in a tuning blob is used only for a kernel that is the same to the bit.
pub const FILTER: OperandId = 2;
pub const WINDOW: OperandId = 3;

/// The longest transformed axis. Padded for Bluestein's algorithm, its indices still fit 32 bits.
const MAX_LENGTH: u64 = 1 << 30;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shift {
    None,
    /// As `fftshift` leaves an axis.
    Centered,
    /// As `ifftshift` leaves it.
    Uncentered,
}

/// One side of a transform as the caller gives it, with zeros for defaults.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Side {
    pub name: &'static str,
    pub extent: PerAxis<u64>,
    pub origin: PerAxis<u64>,
    pub strides: PerAxis<i64>,
    pub shift: PerAxis<Shift>,
}

/// `kfft_plan_desc` in Rust's types, and the key of the plan cache.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Descriptor {
    pub kind: Kind,
    pub precision: Precision,
    pub norm: Norm,
    pub axes: Vec<Axis>,
    pub signal: Side,
    pub spectrum: Side,
    /// Of a convolution.
    pub output: Side,
    pub filter_strides: PerAxis<i64>,
    pub window_strides: PerAxis<i64>,
    pub power: bool,
    pub correlate: bool,
    pub complex_window: bool,
}

impl Side {
    fn is_default(&self) -> bool {
        self.extent.iter().chain(&self.origin).all(|&value| value == 0)
            && self.strides.iter().all(|&stride| stride == 0)
    }

    /// The axis without its stride.
    fn storage(&self, index: usize, len: u64, role: Role) -> Result<Storage> {
        let (name, extent, origin, shift) = (self.name, self.extent[index], self.origin[index], self.shift[index]);
        if role == Role::Batch {
            ensure!(
                (extent == 0 || extent == len) && origin == 0 && shift == Shift::None,
                Invalid,
                "{name}_extent, {name}_origin or {name}_shift is set on axis {index}, which is not transformed"
            );
            return Ok(Storage::whole(len));
        }
        ensure!(
            origin < len && extent <= len - origin,
            Invalid,
            "{name}_origin[{index}] is {origin} and {name}_extent[{index}] is {extent}, but that axis has {len} points"
        );
        let rotation = match shift {
            Shift::None => 0,
            Shift::Centered => len / 2,
            Shift::Uncentered => len.div_ceil(2) % len,
        };
        Ok(Storage { stride: 0, extent: if extent == 0 { len - origin } else { extent }, origin, rotation })
    }
}

impl Descriptor {
    /// For each [`Operation`], its problem or the reason why the plan cannot do it. At least one is possible.
    pub fn problems(&self) -> Result<[Result<Problem>; 3]> {
        self.check_axes()?;
        let Self { kind, precision, norm, power, .. } = *self;
        ensure!(!power || kind != Kind::Trig, Invalid, "flags has KFFT_PLAN_POWER, but an R2R spectrum is real");
        let lens: PerAxis<_> = self.axes.iter().map(|axis| axis.len).collect();
        let bins: PerAxis<_> = self.axes.iter().map(Axis::bins).collect();
        packed_strides(&lens)?;
        let signal = self.layout(&self.signal, &lens, Format { complex: kind == Kind::Complex, precision })?;
        let spectrum =
            self.layout(&self.spectrum, &bins, Format { complex: kind != Kind::Trig && !power, precision })?;
        let convolved_side = if self.output.is_default() { &self.signal } else { &self.output };
        let convolved = self.layout(convolved_side, &lens, signal.format)?;
        let filter = self.filter(&bins)?;
        let (signal_window, spectrum_window) = (self.window(&signal)?, self.window(&spectrum)?);

        let mut operands = [
            (&signal, &spectrum, &self.spectrum, None, &signal_window),
            (&spectrum, &signal, &self.signal, None, &spectrum_window),
            (&signal, &convolved, convolved_side, Some(filter), &signal_window),
        ]
        .map(|(input, output, output_side, filter, window)| {
            check_output(output, output_side.name)?;
            let end = |name, purpose, layout: &Layout| Operand { name, purpose, layout: layout.clone(), refusal: None };
            let (input, output) = (end("input", Purpose::Input, input), end("output", Purpose::Output, output));
            Ok(smallvec![Some(input), Some(output), filter, Some(window.clone())])
        });
        let refused = |sentence: &str| Err(Error::Invalid(sentence.into()));
        if power {
            operands[1..].fill(refused("a plan with KFFT_PLAN_POWER runs only KFFT_FORWARD"));
        }
        if kind == Kind::Trig {
            operands[2] = refused("convolution needs a complex or real plan, and this one's kind is R2R");
        }
        if let [Err(forward), Err(inverse), Err(_)] = &operands {
            return Err(Error::Invalid(format!("the plan has no usable direction: {forward}; and {inverse}")));
        }
        let problem = |operation: Operation| match operands[operation as usize].clone() {
            Ok(operands) => Problem::new((operation, kind, norm, power), &self.axes, operands).map(Ok),
            Err(refusal) => Ok(Err(refusal)),
        };
        Ok([problem(Operation::Forward)?, problem(Operation::Inverse)?, problem(Operation::Convolve)?])
    }

    fn check_axes(&self) -> Result<()> {
        for (index, &Axis { len, role }) in self.axes.iter().enumerate().filter(|(_, axis)| axis.role != Role::Batch) {
            ensure!(
                (1..=MAX_LENGTH).contains(&len),
                Invalid,
                "shape[{index}] is {len}, but the length of a transformed axis is 1 to 2^30 ({MAX_LENGTH})"
            );
            ensure!(
                len > 1 || role != Role::Trig(Trig { sine: false, number: 1 }),
                Invalid,
                "shape[{index}] is 1, but a DCT-I needs a length of at least 2"
            );
        }
        Ok(())
    }

    fn layout(&self, side: &Side, lens: &[u64], format: Format) -> Result<Layout> {
        let storages = lens.iter().zip(&self.axes).enumerate();
        let axes = storages
            .map(|(index, (&len, axis))| side.storage(index, len, axis.role))
            .collect::<Result<PerAxis<_>>>()?;
        let packed = packed_strides(&axes.iter().map(|axis| axis.extent).collect::<PerAxis<_>>())?.0;
        strided(side.name, Layout { axes, format }, &side.strides, &packed)
    }

    fn filter(&self, bins: &[u64]) -> Result<Operand> {
        let purpose = Purpose::ScalesSpectrum { conjugate: self.correlate };
        self.multiplier("filter", purpose, &self.filter_strides, bins, true)
    }

    fn window(&self, input: &Layout) -> Result<Operand> {
        let extents: PerAxis<_> = input.axes.iter().map(|axis| axis.extent).collect();
        let window =
            self.multiplier("window", Purpose::ScalesInput, &self.window_strides, &extents, self.complex_window)?;
        let refusal = (self.complex_window && !input.format.complex)
            .then_some("flags has KFFT_PLAN_COMPLEX_WINDOW, but this operation's input is real");
        Ok(Operand { refusal, ..window })
    }

    /// By default it is packed over the transformed axes, and shared by the batch.
    fn multiplier(
        &self,
        name: &'static str,
        purpose: Purpose,
        strides: &[i64],
        extents: &[u64],
        complex: bool,
    ) -> Result<Operand> {
        let is_batch = |index: usize| self.axes[index].role == Role::Batch;
        let shared: PerAxis<_> =
            (0..extents.len()).map(|index| if is_batch(index) { 1 } else { extents[index] }).collect();
        let mut packed = packed_strides(&shared)?.0;
        (0..extents.len()).filter(|&index| is_batch(index)).for_each(|index| packed[index] = 0);
        let axes = extents.iter().copied().map(Storage::whole).collect();
        let layout = Layout { axes, format: Format { complex, precision: self.precision.working() } };
        Ok(Operand { name, purpose, layout: strided(name, layout, strides, &packed)?, refusal: None })
    }
}

fn strided(name: &str, mut layout: Layout, given: &[i64], default: &[i64]) -> Result<Layout> {
    let strides = if given.iter().all(|&stride| stride == 0) { default } else { given };
    layout
        .axes
        .iter_mut()
        .zip(strides)
        .filter(|(axis, _)| axis.extent > 1)
        .for_each(|(axis, &stride)| axis.stride = stride);
    let extents = || Vec::from_iter(layout.axes.iter().map(|axis| axis.extent));
    ensure!(
        layout.checked_span_bytes().is_some(),
        Invalid,
        "the {name} overflows: shape {:?} with {name}_strides {strides:?} spans 2^63 bytes or more",
        extents()
    );
    Ok(layout)
}

fn check_output(layout: &Layout, name: &str) -> Result<()> {
    layout.overlapping_axis().map_or(Ok(()), |(index, span)| {
        let stride = layout.axes[index].stride;
        Err(Error::Invalid(format!(
            "the {name}'s layout cannot be an output, since its elements may overlap: {name}_strides[{index}] is \
             {stride}, which does not exceed the span of the smaller strides, {span}"
        )))
    })
}

#[cfg(test)]
impl Descriptor {
    /// A batch of packed transforms. An R2R problem is of type DCT-II.
    pub(crate) fn packed(kind: Kind, precision: Precision, batch: u64, shape: &[u64]) -> Self {
        let role = |index: usize| match kind {
            Kind::Trig => Role::Trig(Trig { sine: false, number: 2 }),
            Kind::Real if index + 1 == shape.len() => Role::Halved,
            _ => Role::Fourier,
        };
        let mut axes = vec![Axis { len: batch, role: Role::Batch }];
        axes.extend(shape.iter().enumerate().map(|(index, &len)| Axis { len, role: role(index) }));
        let rank = axes.len();
        let side = |name| Side {
            name,
            extent: smallvec![0; rank],
            origin: smallvec![0; rank],
            strides: smallvec![0; rank],
            shift: smallvec![Shift::None; rank],
        };
        Self {
            kind,
            precision,
            norm: Norm::Backward,
            axes,
            signal: side("signal"),
            spectrum: side("spectrum"),
            output: side("output"),
            filter_strides: smallvec![0; rank],
            window_strides: smallvec![0; rank],
            power: false,
            correlate: false,
            complex_window: false,
        }
    }

    pub(crate) fn problem(&self, operation: Operation) -> Problem {
        self.problems().unwrap()[operation as usize].clone().unwrap()
    }
}
