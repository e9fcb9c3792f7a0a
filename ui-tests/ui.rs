//! One mistake to a file in `fail/`. `TRYBUILD=overwrite` renews the expected messages.

#[test]
fn ui() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("fail/**/*.rs");
    cases.pass("pass/*.rs");
}
