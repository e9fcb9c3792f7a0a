//! Saving to files, and rolling back in memory.

mod bad_files;
mod files;
pub mod format;
mod fuzz;
mod rewinding;
mod sample;
