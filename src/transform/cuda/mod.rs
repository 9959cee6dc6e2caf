//! Plans under CUDA.

mod back_end;
mod bus;
mod dispatch;
mod execution;

pub use execution::CudaExecution;
pub use bus::CudaBus;
