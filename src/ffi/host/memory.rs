//! Copies between the caller's arrays and staging memory.

use kestrelfft_compiler::itinerary::{Memory, Runs, SPARES};
use kestrelfft_compiler::problem::{PerOperand, Problem, present};

use crate::error::{Result, try_vec};
use crate::transform::{HostMemory, Span};

/// The arrays of one call.
pub struct Arrays {
    operands: Vec<Span>,
    spares: [Span; SPARES],
    _owners: Vec<Vec<u8>>,
}

impl Arrays {
    /// Each of `operands` has the memory that its layout spans, and nothing else writes that while this value lives.
    pub unsafe fn new(problem: &Problem, given: &PerOperand<Span>, spare_bytes: [u64; SPARES]) -> Result<Self> {
        let mut operands = vec![Span { address: 0, bytes: 0 }; given.len()];
        for (id, array) in present(given) {
            operands[id] = Span { bytes: problem.operand(id).layout.span_bytes(), ..*array };
        }
        let spare = |bytes: u64| try_vec(bytes as usize, "the data between two crossings");
        let mut owners = spare_bytes.into_iter().map(spare).collect::<Result<Vec<Vec<u8>>>>()?;
        let spares = std::array::from_fn(|spare| Span {
            address: owners[spare].as_mut_ptr().expose_provenance() as u64,
            bytes: spare_bytes[spare],
        });
        Ok(Self { operands, spares, _owners: owners })
    }

    /// Of the first run: its address, and its offset in a piece of `len` bytes. All runs lie within both.
    fn locate(&self, memory: Memory, runs: Runs, start: u64, len: usize) -> (*mut u8, usize) {
        let array = match memory {
            Memory::Operand(id) => self.operands[id],
            Memory::Spare(spare) => self.spares[spare],
        };
        let is_within = |offset: i64| offset >= 0 && offset as u64 + runs.bytes <= array.bytes;
        let (offset, last) = (runs.buffer - start, runs.count - 1);
        assert!(
            is_within(runs.host) && is_within(runs.host + runs.host_step * last as i64),
            "{runs:?} leave {memory:?}"
        );
        assert!(
            runs.buffer >= start && offset + runs.buffer_step * last + runs.bytes <= len as u64,
            "{runs:?} leave their piece"
        );
        (std::ptr::with_exposed_provenance_mut((array.address + runs.host as u64) as usize), offset as usize)
    }
}

impl HostMemory for Arrays {
    fn gather(&self, from: Memory, runs: Runs, start: u64, piece: &mut [u8]) {
        let (host, offset) = self.locate(from, runs, start, piece.len());
        // SAFETY: the runs lie within the array and the piece, and an itinerary writes nothing that a courier reads.
        unsafe {
            copy((host, runs.host_step as isize), (piece.as_mut_ptr().add(offset), runs.buffer_step as isize), runs)
        }
    }

    fn scatter(&self, to: Memory, runs: Runs, start: u64, piece: &[u8]) {
        let (host, offset) = self.locate(to, runs, start, piece.len());
        // SAFETY: the runs lie within the array and the piece, and no other courier has these points.
        unsafe { copy((piece.as_ptr().add(offset), runs.buffer_step as isize), (host, runs.host_step as isize), runs) }
    }
}

/// Each end is its first run's address and its step. The runs are valid, and those of the two ends are apart.
unsafe fn copy((from, from_step): (*const u8, isize), (to, to_step): (*mut u8, isize), runs: Runs) {
    let each = |bytes: usize| {
        for run in 0..runs.count as isize {
            // SAFETY: passed on from the caller.
            unsafe { to.offset(run * to_step).copy_from_nonoverlapping(from.offset(run * from_step), bytes) }
        }
    };
    // Single numbers are moved without a call.
    match runs.bytes {
        2 => each(2),
        4 => each(4),
        8 => each(8),
        16 => each(16),
        bytes => each(bytes as usize),
    }
}
