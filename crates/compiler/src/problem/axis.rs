//! What can be done to an array: the kinds of transform, and the part that each axis plays in one.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Complex,
    Real,
    Trig,
    /// No axis is transformed.
    Map,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Norm {
    Backward,
    Ortho,
    Forward,
    None,
}

impl Norm {
    /// What it multiplies the result by, if the product of the axes' periods is `points`.
    pub(crate) fn scale(self, operation: Operation, points: f64) -> f64 {
        match (self, operation) {
            (Self::None, _) | (Self::Backward, Operation::Forward) | (Self::Forward, Operation::Inverse) => 1.0,
            (Self::Ortho, Operation::Forward | Operation::Inverse) => 1.0 / points.sqrt(),
            _ => 1.0 / points,
        }
    }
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
    /// Not transformed.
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
    /// Its length in the spectrum.
    pub fn bins(&self) -> u64 {
        if self.role == Role::Halved { self.len / 2 + 1 } else { self.len }
    }

    /// What its transform and the unscaled inverse multiply by together.
    pub(crate) fn period(&self) -> u64 {
        match self.role {
            Role::Batch => 1,
            Role::Fourier | Role::Halved => self.len,
            Role::Trig(trig) => trig.period(self.len),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Forward,
    Inverse,
    Convolve,
}

/// The number of a coordinate that kernels see. The first are a problem's axes; a long axis gets a further one for
/// each of its digits.
pub type Slot = usize;
