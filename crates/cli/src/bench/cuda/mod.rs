//! The benchmark's side of CUDA and cuFFT. All calls come from the thread that loaded them.

mod bindings;
mod contestant;
mod hand_over;
mod objects;
mod plan;

pub use self::contestant::Cuda;
pub use self::hand_over::time_hand_over;
