//! Enums whose variants have names in the text of a problem.

/// Declares an enum that prints and parses by the given names. The first variant is the default.
macro_rules! named {
    (
        $(#[$type_doc:meta])* $type:ident {
            $(#[$first_doc:meta])* $first:ident = $first_name:literal,
            $($(#[$doc:meta])* $other:ident = $name:literal,)+
        }
    ) => {
        $(#[$type_doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $type {
            $(#[$first_doc])*
            #[default]
            $first,
            $($(#[$doc])* $other),+
        }

        impl $type {
            /// Every variant. Random problems pick from this list, so its order is part of what a seed means.
            pub const ALL: &[Self] = &[Self::$first, $(Self::$other),+];
            const NAMES: &[&str] = &[$first_name, $($name),+];
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str(Self::NAMES[*self as usize])
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::NAMES.iter().position(|&name| name == text);
                found.map(|at| Self::ALL[at]).ok_or_else(|| format!("expected one of {}", Self::NAMES.join(", ")))
            }
        }
    };
}
pub(crate) use named;
