//! Whether workgroups that run in any order may write into the memory that they read.
//!
//! Each workgroup loads its whole tile before it stores any of it. So it is safe if no tile's stores touch what another
//! tile loads. That holds when the axes that tell tiles apart have the same stride on both sides, and that stride
//! steps over all that a tile reads or writes.
//!
//! Take a real transform of 3 rows of 8 f32 points, in place, with a row to each tile. Along a row, a tile reads 8
//! elements 4 bytes apart and writes 5 elements 8 bytes apart, so it spans 32 bytes one way and 40 the other. With
//! FFTW's padded layout the rows are 40 bytes apart on both sides, and all is well. With a packed input they are 32
//! bytes apart as read and 40 as written: row 0's stores would reach into row 1's input.

use super::axis::Slot;

/// One slot of an array: its stride in bytes, and its extent.
pub type Walk = (i64, u64);

/// Takes each slot as it is read and as it is written, and the size of an element either way.
pub fn tiles_stay_apart(
    slots: impl Iterator<Item = (Walk, Walk)>,
    element_bytes: [u64; 2],
    in_tile: impl Fn(Slot) -> bool,
) -> bool {
    // The slots that differ between the sides must lie within a tile. Together they span this much.
    let mut block = element_bytes;
    let mut common = Vec::new();
    for (slot, (read, written)) in slots.enumerate().filter(|(_, (read, written))| read.1 > 1 || written.1 > 1) {
        if read == written {
            common.push((read.0.unsigned_abs(), read.1, in_tile(slot)));
        } else if in_tile(slot) && read.0 >= 0 && written.0 >= 0 {
            block = [block[0] + read.0 as u64 * (read.1 - 1), block[1] + written.0 as u64 * (written.1 - 1)];
        } else {
            return false;
        }
    }
    common.sort_unstable();
    // From the first slot that tells tiles apart on, all must nest; a tile's own slots below that one need not.
    let mut span = block[0].max(block[1]);
    let lowest_shared = common.iter().position(|&(_, _, in_tile)| !in_tile).unwrap_or(common.len());
    common.into_iter().enumerate().all(|(position, (stride, extent, _))| {
        let nests = position < lowest_shared || stride >= span;
        span = span.saturating_add(stride.saturating_mul(extent - 1));
        nests
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_rows_stay_apart_only_when_padded() {
        let rows = |read_pitch, written_pitch| {
            let slots = [((read_pitch, 3), (written_pitch, 3)), ((4, 8), (8, 5))];
            tiles_stay_apart(slots.into_iter(), [4, 8], |slot| slot == 1)
        };
        assert_eq!([rows(40, 40), rows(32, 40), rows(32, 32)], [true, false, false]);
    }
}
