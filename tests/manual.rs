//! Runs the examples in the README and in `docs/` as doctests.
