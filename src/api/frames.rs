//! Frames of a long signal.

use super::constants::constants;
use crate::ffi::*;

constants! {
    /// What an input reads as beyond the ends of a framed signal, here of 1 2 3.
    #[derive(Default)]
    Edge {
        /// 0 0 | 1 2 3 | 0 0
        #[default]
        Zero = KFFT_EDGE_ZERO,
        /// 3 2 | 1 2 3 | 2 1
        Reflect = KFFT_EDGE_REFLECT,
        /// 1 1 | 1 2 3 | 3 3
        Nearest = KFFT_EDGE_NEAREST,
        /// 2 3 | 1 2 3 | 1 2
        Wrap = KFFT_EDGE_WRAP,
    }
}

/// Cuts a long signal into frames: point `i` of frame `f` is the signal's point `start + f * hop + i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Frames {
    axis: usize,
    length: usize,
    frame_axis: usize,
    hop: usize,
    start: isize,
    edge: Edge,
}

impl Frames {
    /// A single frame along `axis`, of a buffer that has `length` points there.
    pub fn new(axis: usize, length: usize) -> Self {
        Self { axis, length, frame_axis: 0, hop: 0, start: 0, edge: Edge::Zero }
    }

    /// A frame for each index of the batch axis `frame_axis`, `hop` points apart. The buffer has length 1 along it.
    pub fn every(self, frame_axis: usize, hop: usize) -> Self {
        Self { frame_axis, hop, ..self }
    }

    /// The point at which the first frame begins: half a frame before 0, for centred frames.
    pub fn start(self, start: isize) -> Self {
        Self { start, ..self }
    }

    /// What an input reads as beyond its ends. An output drops those points, or it wraps a single frame.
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    pub(super) fn to_raw(self) -> kfft_frames {
        let [axis, frame_axis] = [self.axis, self.frame_axis].map(|axis| axis.try_into().unwrap_or(u32::MAX));
        let (length, hop, start) = (self.length as u64, self.hop as u64, self.start as i64);
        kfft_frames { axis, frame_axis, length, hop, start, edge: self.edge as i32, reserved: 0 }
    }
}
