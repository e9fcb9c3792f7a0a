//! The tutorial's first program.

include!(concat!(env!("OUT_DIR"), "/first.rs"));

#[test]
fn the_first_program_runs() -> Result<(), EntityError> {
    main()
}
