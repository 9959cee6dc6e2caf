//! Tests that need no device. The reference has its own.

mod layout;
mod syntax;
