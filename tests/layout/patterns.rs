//! The patterns of `rearrange`.

use seqpack::{Layout, LayoutError, StaticLayout};

use crate::{addresses, parse};

#[test]
fn groups_unit_axes_and_ellipses_parse() {
    let view = parse("(2,6,1)");
    for (pattern, result, shape) in [
        ("a(b p)1->(p a)b", "(2,2,3):(1,6,2)", "(4,3)"),
        (" a\t(b p) ()\n-> p () (1 a b) ", "(2,1,2,3):(1,0,6,2)", "(2,1,6)"),
        ("p … -> (…) p", "(6,1,2):(1,1,6)", "(6,2)"),
        ("p b c ... -> (...) c b p", "(1,1,6,2):(0,1,1,6)", "(1,1,6,2)"),
    ] {
        assert_eq!(view.rearrange(pattern, &[("p", 2)]), Ok(parse(result)), "{pattern}");
        assert_eq!(view.rearranged_shape(pattern, &[("p", 2)]), Ok(parse(shape)), "{pattern}");
    }
}

#[test]
fn invalid_patterns_report_their_cause() {
    for (pattern, message) in [
        ("a p", "expected an axis name, `(` or `->` at byte 3, but found the end"),
        ("a p → p a", "expected an axis name, `(` or `->` at byte 4, but found U+2192"),
        ("a ((p)) -> a p", "expected an axis name or `)` at byte 3, but found `(`"),
        ("a p b -> a p b", "the layout has rank 2, but the number of axes on the pattern's left is 3"),
        ("p p -> p", "in the pattern, `p` is on the left twice"),
        ("p a -> a p a", "in the pattern, `a` is on the right twice"),
        ("p a -> p", "in the pattern, `a` is on the left but not on the right"),
        ("p a -> p b", "in the pattern, `b` is on the right but not on the left"),
        ("a b -> b a", "in the pattern, `p` does not appear, yet it is given a size"),
        ("p (a b) -> p a b", "in the pattern, `b` needs a size: only one in each group can be inferred"),
        ("p (a 3) -> p a", "in the pattern, `3` is not a name: name the axis and give its size"),
        ("a p -> a p", "cannot split axis 1 of extent 6: the new extents multiply to 2"),
        ("_ p -> p _", "in the pattern, `_` is not a valid name: it starts or ends with `_`"),
        ("_a p -> p _a", "in the pattern, `_a` is not a valid name: it starts or ends with `_`"),
        ("α_ p -> p α_", "in the pattern, `α_` is not a valid name: it starts or ends with `_`"),
        ("...p -> p...", "in the pattern, `...p` is neither a name nor `...`: separate axes with spaces"),
        ("… p -> p…", "in the pattern, `p…` is neither a name nor `...`: separate axes with spaces"),
        ("p a ... -> a p", "in the pattern, `...` is on the left but not on the right"),
        ("p a ... -> ... a p ...", "in the pattern, `...` is on the right twice"),
        ("p a² -> a² p", "expected an axis name, `(` or `->` at byte 3, but found U+00B2"),
        ("p\u{a0}a -> a p", "expected an axis name, `(` or `->` at byte 1, but found U+00A0"),
        ("p 1 -> p", "cannot squeeze axis 1: its extent is 6, not 1"),
    ] {
        assert_eq!(parse("(2,6)").rearrange(pattern, &[("p", 2)]).unwrap_err().to_string(), message);
    }
}

/// `einops_patterns.py` generated the expected results.
#[test]
fn random_patterns_match_einops() {
    let view = parse("(2,3,4)");
    for row in include_str!("einops_patterns.tsv").lines() {
        let (pattern, expected) = row.split_once('\t').unwrap();
        let actual = match (view.rearranged_shape(pattern, &[]), view.rearrange(pattern, &[])) {
            (Ok(shape), Ok(result)) => format!("{:?}\t{:?}", shape.extents(), addresses(&result)),
            _ => "error".to_owned(),
        };
        assert_eq!(actual, expected, "{pattern}");
    }
}

#[test]
fn non_ascii_names_are_accepted_at_compile_time_and_run_time() -> Result<(), LayoutError> {
    #[derive(Layout)]
    #[layout(shape(λ = 2, θ = 6), rearrange("λ (größe 高) -> 高 größe λ", 高 = 3), flip(größe))]
    struct Tiles;

    assert_eq!(Tiles::DESCRIPTOR, parse("(3,2,2):(1,-3,6)+3"));
    assert_eq!(Tiles::OUTLINE.axis("高"), Some(0));
    assert_eq!(parse("(2,3)").rearrange("α β -> β α", &[])?, parse("(3,2):(1,3)"));
    Ok(())
}
