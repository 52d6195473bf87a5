//! The compiler's words for each mistake. `TRYBUILD=overwrite cargo test --test ui` records them again.

/// These run under `cargo check`, which trybuild uses for a suite without a `pass` case.
#[test]
fn concrete_mistakes_fail_a_check() {
    trybuild::TestCases::new().compile_fail("ui-tests/*/*.rs");
}

/// A mistake that depends on a generic parameter shows only in a full build, which the `pass` case brings about.
#[test]
fn generic_mistakes_fail_a_build() {
    let cases = trybuild::TestCases::new();
    cases.pass("ui-tests/*/pass/*.rs");
    cases.compile_fail("ui-tests/*/generic/*.rs");
}
