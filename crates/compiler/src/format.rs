//! How numbers are stored.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    F16,
    F32,
    F64,
}

impl Precision {
    pub fn real_bytes(self) -> u32 {
        match self {
            Self::F16 => 2,
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }

    /// The precision of the arithmetic.
    pub fn working(self) -> Self {
        if self == Self::F16 { Self::F32 } else { self }
    }
}

/// What one element of an array is. A complex one has its two parts side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub complex: bool,
    pub precision: Precision,
}

impl Format {
    /// How many real numbers make up an element.
    pub fn reals(self) -> i64 {
        1 + i64::from(self.complex)
    }

    pub fn real_bytes(self) -> u64 {
        self.precision.real_bytes().into()
    }

    /// Whether two real numbers at this address can move as one.
    pub fn is_paired(self, address: u64) -> bool {
        address.is_multiple_of(2 * self.real_bytes())
    }

    pub fn bytes(self) -> u64 {
        self.reals() as u64 * self.real_bytes()
    }
}
