//! The tutorial's window. Its code is in docs/tutorial.md.

include!(concat!(env!("OUT_DIR"), "/window.rs"));
