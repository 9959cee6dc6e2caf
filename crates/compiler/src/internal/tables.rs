//! Computes the two tables of Bluestein's algorithm on the device, in f64. The host takes minutes for the longest.
//!
//! One map writes the chirp, or the filter whose spectrum is wanted, for any length. Its phase is `π j² / n`, which it
//! first reduces as an integer: to whole quarter turns, and at most an eighth of a turn either way.

use super::{descriptor, names};
use crate::descriptor::{Descriptor, Job};
use crate::format::{Format, Precision};
use crate::kernel::Table;
use crate::problem::{Kind, Norm, Operation};

/// Point `j` is the chirp at `j` below `outputs`, and otherwise at `padded - j`, if that is below `n`.
const TAPS: &str = "
    j = index(0) + int(first)
    lag = where(j < int(outputs), j, int(padded) - j)
    halves = 2 * (lag * lag % int(2 * n))
    quarters = int(halves * (1 / n) + 0.5)
    rest = exp(1j * ((halves - quarters * int(n)) * (sign * pi / (2 * n))))
    turned = where(quarters % 2 == 1, complex(-sign * imag(rest), sign * real(rest)), rest)
    where(lag < int(n), where((quarters == 2) | (quarters == 3), -turned, turned), 0)";

/// How many points one execution of the map writes at most.
const PIECE: u64 = 1 << 30;

/// One execution on a table's memory, in place.
pub struct TableJob {
    pub descriptor: Descriptor,
    pub scalars: Vec<f64>,
    /// Of its batch, and the entry of the table at which that begins.
    pub items: u64,
    pub first: u64,
}

/// In order. None for a table that only the host computes.
pub fn table_jobs(table: Table, precision: Precision) -> Option<Vec<TableJob>> {
    let (len, outputs, sign) = match table {
        Table::Chirp { len } => (len, len, -1.0),
        Table::ChirpSpectrum { len, outputs, .. } => (len, outputs, 1.0),
        _ => return None,
    };
    let (entries, format) = (table.entries(), Some(Format::new(precision.number(), true)));
    let (load, scalars) = (Some(TAPS.into()), names(&["first", "n", "outputs", "padded", "sign"]));
    let mut taps = descriptor(Kind::Map, Precision::F64, PIECE, &[], Job { load, scalars, ..Job::default() });
    taps.spectrum.placing.format = format;
    let piece = |first: u64| {
        let scalars = vec![first as f64, len as f64, outputs as f64, entries as f64, sign];
        TableJob { descriptor: taps.clone(), scalars, items: PIECE.min(entries - first), first }
    };
    let mut jobs = Vec::from_iter((0..entries).step_by(PIECE as usize).map(piece));
    if let Table::ChirpSpectrum { .. } = table {
        let job = Job { operation: Some(Operation::Forward), ..Job::default() };
        let mut spectrum = descriptor(Kind::Complex, Precision::F64, 1, &[entries], job);
        (spectrum.norm, spectrum.signal.placing.format, spectrum.spectrum.placing.format) =
            (Norm::Forward, format, format);
        jobs.push(TableJob { descriptor: spectrum, scalars: Vec::new(), items: 1, first: 0 });
    }
    Some(jobs)
}
