//! Another Rust static library, with its own copy of the runtime.

#[unsafe(no_mangle)]
pub extern "C" fn neighbour_catches_its_panic() -> i32 {
    std::panic::catch_unwind(|| std::panic::resume_unwind(Box::new(()))).is_err().into()
}
