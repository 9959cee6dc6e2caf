//! Enums over the C ABI's constants.

/// Declares a public enum whose variants have the values of C's constants. Later releases may add to it.
macro_rules! constants {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $variant:ident = $value:expr,)* }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(i32)]
        pub enum $name {
            $($(#[$inner])* $variant = $value,)*
        }

        impl $name {
            /// The variant for one of C's constants. `as i32` goes the other way.
            pub fn from_raw(value: i32) -> Option<Self> {
                [$(Self::$variant),*].into_iter().find(|&variant| variant as i32 == value)
            }
        }
    };
}
pub(super) use constants;
