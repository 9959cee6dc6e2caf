//! Keeps the caller's floating-point environment apart from the library's.
//!
//! Rust, the planner and the drivers' compilers all assume that nothing traps and that results are rounded to nearest.
//! Threads that they start inherit the environment too.

use std::ffi::c_int;

/// Room for any system's `fenv_t`.
#[repr(C, align(16))]
struct Environment([u8; 64]);

const FE_TONEAREST: c_int = 0;

unsafe extern "C" {
    fn feholdexcept(saved: *mut Environment) -> c_int;
    fn fesetround(mode: c_int) -> c_int;
    fn fesetenv(saved: *const Environment) -> c_int;
}

/// Runs `work`, which does not unwind, without traps and rounding to nearest. Afterwards the caller has its own traps,
/// rounding mode and exception flags again.
#[inline]
pub fn in_default_environment<T>(work: impl FnOnce() -> T) -> T {
    let mut saved = None;
    #[cfg(target_arch = "x86_64")]
    let quick = x86::Flags::if_modes_are_default();
    #[cfg(not(target_arch = "x86_64"))]
    let quick = None::<()>;
    if quick.is_none() {
        // SAFETY: the pointer is to enough memory, and the new environment is the one that Rust assumes.
        unsafe {
            feholdexcept(saved.insert(Environment([0; 64])));
            fesetround(FE_TONEAREST);
        }
    }
    let result = work();
    if let Some(saved) = &saved {
        // SAFETY: it is what `feholdexcept` stored.
        unsafe { fesetenv(saved) };
    }
    result
}

/// Here the C library's way takes longer than creating a buffer does, so the usual case is told from the registers.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::asm;

    /// The bits that mask exceptions and choose the rounding mode, and their default.
    const SSE_MODES: (u32, u32) = (0x7f80, 0x1f80);
    const X87_MODES: (u16, u16) = (0x0c3f, 0x003f);

    /// The caller's exception flags, which come back when this is dropped.
    pub struct Flags(u32);

    impl Flags {
        #[inline]
        pub fn if_modes_are_default() -> Option<Self> {
            let (sse, mut x87) = (sse_register(), 0u16);
            // SAFETY: this stores the control word, which has 16 bits.
            unsafe { asm!("fnstcw [{}]", in(reg) &mut x87, options(nostack, preserves_flags)) };
            (sse & SSE_MODES.0 == SSE_MODES.1 && x87 & X87_MODES.0 == X87_MODES.1).then(|| Self(sse))
        }
    }

    impl Drop for Flags {
        #[inline]
        fn drop(&mut self) {
            if sse_register() != self.0 {
                // SAFETY: the register had this value before.
                unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack, readonly)) };
            }
        }
    }

    #[inline]
    fn sse_register() -> u32 {
        let mut register = 0u32;
        // SAFETY: this stores the control and status register, which has 32 bits.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut register, options(nostack, preserves_flags)) };
        register
    }
}
