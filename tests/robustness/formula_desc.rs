//! A valid descriptor with a formula, named arrays and frames, for tests to spoil.

use crate::call;
use crate::support::raw::owned;
use crate::support::*;

pub const WRONG_FORMATS: [u32; 5] = [
    KFFT_FORMAT_F64 + 1,
    KFFT_FORMAT_COMPLEX,
    KFFT_FORMAT_F32 | KFFT_FORMAT_COMPLEX | KFFT_FORMAT_SPLIT,
    KFFT_FORMAT_F32 | 1024,
    1 << 31,
];

/// The descriptor's pointers to the lists are set when the plan is made, unless they are `nulls`.
pub struct Described {
    pub desc: kfft_plan_desc,
    pub arrays: [kfft_array_desc; 3],
    pub input_frames: [kfft_frames; 2],
    pub output_frames: [kfft_frames; 2],
    pub nulls: [bool; 3],
}

impl Described {
    /// Four overlapping frames of six points, whose spectra are laid end to end. Two arrays are read and one written.
    pub fn new() -> Self {
        let array = |name: &'static std::ffi::CStr, broadcast, frames: &'static [kfft_frames]| kfft_array_desc {
            name: name.as_ptr(),
            format: 0,
            broadcast,
            frames_count: frames.len() as u32,
            reserved: 0,
            imag_offset: 0,
            strides: [0; MAX_RANK],
            frames: if frames.is_empty() { std::ptr::null() } else { frames.as_ptr() },
        };
        const fn frames(length: u64, hop: u64) -> kfft_frames {
            kfft_frames { axis: 1, frame_axis: 0, length, hop, start: 0, edge: 0, reserved: 0 }
        }
        let desc = kfft_plan_desc {
            rank: 2,
            axes: 1 << 1,
            shape: [4, 6, 0, 0, 0, 0, 0, 0],
            prepare: KFFT_PREPARE_NOTHING,
            load: c"x * window * mask + a * index(1)".as_ptr(),
            store: c"power = abs2(x); x + b".as_ptr(),
            scalars: c"a, b".as_ptr(),
            array_count: 3,
            input_frames_count: 1,
            output_frames_count: 1,
            ..Default::default()
        };
        let arrays = [array(c"window", 1, &[]), array(c"mask", 0, const { &[frames(15, 3)] }), array(c"power", 0, &[])];
        Self { desc, arrays, input_frames: [frames(15, 3); 2], output_frames: [frames(24, 6); 2], nulls: [false; 3] }
    }

    pub fn create(&self, device: &Device) -> Result<Plan> {
        fn start<T>(list: &[T], is_null: bool) -> *const T {
            if is_null { std::ptr::null() } else { list.as_ptr() }
        }
        let desc = kfft_plan_desc {
            arrays: start(&self.arrays, self.nulls[0]),
            input_frames: start(&self.input_frames, self.nulls[1]),
            output_frames: start(&self.output_frames, self.nulls[2]),
            ..self.desc
        };
        owned(Plan::from_raw, |out| call!(kfft_plan_create(device.as_raw(), &desc, out)))
    }
}
