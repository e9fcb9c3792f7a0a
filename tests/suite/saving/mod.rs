//! Saving to files, and rolling back in memory.

mod bad_files;
mod checksums;
mod chunks;
mod evolving;
mod files;
mod fixtures;
pub mod format;
pub mod fuzz;
mod losses;
mod rewinding;
mod sample;
mod version1;
mod zoo;
