//! Plans under CUDA.

mod back_end;
mod bus;
mod dispatch;
mod execution;

pub use bus::CudaBus;
pub use execution::CudaExecution;
