//! From a problem to modules and tables.

#![forbid(unsafe_code)]
