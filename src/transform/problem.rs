//! What a plan computes, checked and with its defaults filled in.

use super::layout::{Layout, PerAxis, packed_strides};
use super::request::Request;
use crate::error::{Result, ensure, error};
use crate::kernel::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Complex,
    Real,
    Trig,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Norm {
    Backward,
    Ortho,
    Forward,
    None,
}

/// A cosine or sine transform of type 1 to 4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Trig {
    pub sine: bool,
    pub number: u8,
}

impl Trig {
    pub const ALL: [Self; 8] = {
        let mut all = [Self { sine: false, number: 0 }; 8];
        let mut index = 0;
        while index < 8 {
            all[index] = Self { sine: index >= 4, number: index as u8 % 4 + 1 };
            index += 1;
        }
        all
    };

    /// The length of the DFT that the transform is a part of.
    pub fn period(self, len: u64) -> u64 {
        match (self.number, self.sine) {
            (1, false) => 2 * (len - 1),
            (1, true) => 2 * (len + 1),
            _ => 2 * len,
        }
    }

    /// Types 2 and 3 undo each other; the others undo themselves.
    pub fn inverse(self) -> Self {
        Self { number: if matches!(self.number, 2 | 3) { 5 - self.number } else { self.number }, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Batch,
    Fourier,
    /// The axis of a real transform whose spectrum keeps `len / 2 + 1` bins.
    Halved,
    Trig(Trig),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub len: u64,
    pub role: Role,
}

impl Axis {
    pub fn bins(&self) -> u64 {
        if self.role == Role::Halved { self.len / 2 + 1 } else { self.len }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Forward,
    Inverse,
    Convolve,
}

/// The arrays of one operation.
#[derive(Clone)]
pub struct Arrays {
    pub input: Layout,
    pub output: Layout,
    /// Only a convolution has one.
    pub filter: Option<Layout>,
    pub window: Layout,
}

pub struct Problem {
    pub kind: Kind,
    pub precision: Precision,
    pub norm: Norm,
    pub axes: Vec<Axis>,
    pub power: bool,
    pub correlate: bool,
    /// For each operation, its arrays or the reason why the plan cannot do it.
    operations: [std::result::Result<Arrays, String>; 3],
}

impl Problem {
    pub fn new(request: &Request) -> Result<Self> {
        request.check_axes()?;
        let Request { kind, precision, norm, power, correlate, .. } = *request;
        ensure!(
            !power || kind != Kind::Trig,
            InvalidArgument,
            "flags has KFFT_PLAN_POWER, but an R2R spectrum is real"
        );
        let lens: PerAxis<_> = request.axes.iter().map(|axis| axis.len).collect();
        let bins: PerAxis<_> = request.axes.iter().map(Axis::bins).collect();
        packed_strides(&lens)?;
        let signal_components = if kind == Kind::Complex { 2 } else { 1 };
        let signal = request.side(&request.signal, &lens, signal_components)?;
        let spectrum = request.side(&request.spectrum, &bins, if kind == Kind::Trig || power { 1 } else { 2 })?;
        let (convolved, convolved_name) = match request.output.is_default() {
            true => (signal.clone(), "signal"),
            false => (request.side(&request.output, &lens, signal_components)?, "output"),
        };
        let filter = request.multiplier("filter", &request.filter_strides, &bins, 2)?;
        let arrays = |input: &Layout, output: &Layout, output_name, filter: Option<&Layout>| {
            let extents: PerAxis<_> = input.axes.iter().map(|axis| axis.extent).collect();
            let components = if request.complex_window { 2 } else { 1 };
            let window = request.multiplier("window", &request.window_strides, &extents, components)?;
            let arrays = Arrays { input: input.clone(), output: output.clone(), filter: filter.cloned(), window };
            Ok(check_output(output, output_name).map(|()| arrays))
        };
        let mut operations = [
            arrays(&signal, &spectrum, "spectrum", None)?,
            arrays(&spectrum, &signal, "signal", None)?,
            arrays(&signal, &convolved, convolved_name, Some(&filter))?,
        ];
        if power {
            operations[1..].fill(Err("a plan with KFFT_PLAN_POWER runs only KFFT_FORWARD".into()));
        }
        if kind == Kind::Trig {
            operations[2] = Err("convolution needs a complex or real plan, and this one's kind is R2R".into());
        }
        if let [Err(forward), Err(inverse), Err(_)] = &operations {
            return Err(error!(InvalidArgument, "the plan has no usable direction: {forward}; and {inverse}"));
        }
        Ok(Self { kind, precision, norm, axes: request.axes.clone(), power, correlate, operations })
    }

    pub fn arrays(&self, operation: Operation) -> Result<&Arrays> {
        self.operations[operation as usize].as_ref().map_err(|reason| error!(InvalidArgument, "{reason}"))
    }

    pub fn is_empty(&self) -> bool {
        self.axes.iter().any(|axis| axis.len == 0)
    }

    /// The axis that an execution may shorten.
    pub fn first_batch_axis(&self) -> Option<usize> {
        self.axes.iter().position(|axis| axis.role == Role::Batch)
    }
}

fn check_output(layout: &Layout, name: &str) -> std::result::Result<(), String> {
    layout.overlapping_axis().map_or(Ok(()), |(index, span)| {
        let stride = layout.axes[index].stride;
        Err(format!(
            "the {name}'s layout cannot be an output, since its elements may overlap: {name}_strides[{index}] is \
             {stride}, which does not exceed the span of the smaller strides, {span}"
        ))
    })
}

#[cfg(test)]
impl Problem {
    /// A batch of packed transforms. An R2R problem is of type DCT-II.
    pub fn packed(kind: Kind, precision: Precision, batch: u64, shape: &[u64]) -> Self {
        use super::request::{Shift, SideSpec};
        let role = |index: usize| match kind {
            Kind::Trig => Role::Trig(Trig { sine: false, number: 2 }),
            Kind::Real if index + 1 == shape.len() => Role::Halved,
            _ => Role::Fourier,
        };
        let mut axes = vec![Axis { len: batch, role: Role::Batch }];
        axes.extend(shape.iter().enumerate().map(|(index, &len)| Axis { len, role: role(index) }));
        let rank = axes.len();
        let side = |name| SideSpec {
            name,
            extent: PerAxis::from_elem(0, rank),
            origin: PerAxis::from_elem(0, rank),
            strides: PerAxis::from_elem(0, rank),
            shift: PerAxis::from_elem(Shift::None, rank),
        };
        Self::new(&Request {
            kind,
            precision,
            norm: Norm::Backward,
            axes,
            signal: side("signal"),
            spectrum: side("spectrum"),
            output: side("output"),
            filter_strides: PerAxis::from_elem(0, rank),
            window_strides: PerAxis::from_elem(0, rank),
            power: false,
            correlate: false,
            complex_window: false,
        })
        .unwrap()
    }
}
