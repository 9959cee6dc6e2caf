//! Keeps the caller's floating-point environment apart from the library's.
//!
//! Rust, the planner and the drivers' compilers all assume that nothing traps and that results are rounded to nearest.
//! Threads that they start inherit the environment too.

/// Runs `work` without traps and rounding to nearest. Afterwards the caller has its own traps, rounding mode and
/// exception flags again.
#[inline]
pub fn in_default_environment<T>(work: impl FnOnce() -> T) -> T {
    let _callers = processor::Environment::set_aside();
    work()
}

/// Here the C library's way takes longer than creating a buffer does, and MinGW's leaves the traps of SSE on.
#[cfg(target_arch = "x86_64")]
mod processor {
    use std::arch::asm;

    /// The bits that mask exceptions and choose the rounding mode, and their default.
    const SSE_MODES: (u32, u32) = (0x7f80, 0x1f80);
    const X87_MODES: (u16, u16) = (0x0c3f, 0x003f);

    /// The caller's, which comes back when this is dropped.
    pub struct Environment {
        sse: u32,
        /// None if the modes were the default ones.
        x87: Option<[u32; 7]>,
    }

    impl Environment {
        #[inline]
        pub fn set_aside() -> Self {
            let (sse, mut control) = (sse_register(), 0u16);
            // SAFETY: this stores the control word, which has 16 bits.
            unsafe { asm!("fnstcw [{}]", in(reg) &mut control, options(nostack, preserves_flags)) };
            let mut callers = Self { sse, x87: None };
            if sse & SSE_MODES.0 != SSE_MODES.1 || control & X87_MODES.0 != X87_MODES.1 {
                let (saved, control) = (callers.x87.insert([0; 7]), control & !X87_MODES.0 | X87_MODES.1);
                // SAFETY: the x87's environment has 28 bytes, and the new modes are those that Rust assumes.
                unsafe { asm!("fnstenv [{}]", "fldcw [{}]", in(reg) saved, in(reg) &control, options(nostack)) };
                set_sse_register(sse & !SSE_MODES.0 | SSE_MODES.1);
            }
            callers
        }
    }

    impl Drop for Environment {
        #[inline]
        fn drop(&mut self) {
            if let Some(saved) = &self.x87 {
                // SAFETY: it is what `fnstenv` stored.
                unsafe { asm!("fldenv [{}]", in(reg) saved, options(nostack, readonly)) };
            }
            if sse_register() != self.sse {
                set_sse_register(self.sse);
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

    #[inline]
    fn set_sse_register(value: u32) {
        // SAFETY: the value came from the register, and at most its modes were changed.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &value, options(nostack, readonly)) };
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod processor {
    use std::ffi::c_int;

    const FE_TONEAREST: c_int = 0;

    /// The caller's, which comes back when this is dropped. It has room for any system's `fenv_t`.
    #[repr(C, align(16))]
    pub struct Environment([u8; 64]);

    unsafe extern "C" {
        fn feholdexcept(saved: *mut Environment) -> c_int;
        fn fesetround(mode: c_int) -> c_int;
        fn fesetenv(saved: *const Environment) -> c_int;
    }

    impl Environment {
        #[inline]
        pub fn set_aside() -> Self {
            let mut callers = Self([0; 64]);
            // SAFETY: the pointer is to enough memory, and the new environment is the one that Rust assumes.
            unsafe {
                feholdexcept(&mut callers);
                fesetround(FE_TONEAREST);
            }
            callers
        }
    }

    impl Drop for Environment {
        #[inline]
        fn drop(&mut self) {
            // SAFETY: it is what `feholdexcept` stored.
            unsafe { fesetenv(self) };
        }
    }
}
