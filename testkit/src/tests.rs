use std::collections::HashSet;

use crate::random::{Pair, benchmark_cases};
use crate::*;

const HEADER: &str = "name\telement_bytes\toffset\textents\tstrides\tallocation\n";

#[test]
fn baselines_and_crcs_match_numpy() {
    let baselines = include_str!("../cases.tsv").lines().skip(1).map(|row| row.split('\t').nth(8).unwrap());
    for (case, baseline) in builtin_cases().into_iter().zip(baselines).filter(|(case, _)| !case.is_large()) {
        assert_eq!(case.baseline_bytes().0.to_string(), baseline, "{}", case.name);
        if case.family == "small" {
            let allocation = filled(case.allocation * case.element_bytes);
            assert_eq!(case.crc32, Some(Case { crc32: None, ..case }.expected_crc32(&allocation)));
        }
    }
}

#[test]
fn sectors_match_a_count_of_every_byte() {
    for seed in 0..300 {
        let (view, size) = (Pair::new(&mut fastrand::Rng::with_seed(seed), 200).src, seed as usize % 9 + 1);
        let bytes: HashSet<_> = view.offsets().flat_map(|offset| offset * size..(offset + 1) * size).collect();
        let touched: HashSet<_> = bytes.iter().map(|byte| byte / 32 * 32).collect();
        let partial = touched.iter().filter(|&&start| (start..start + 32).any(|byte| !bytes.contains(&byte)));
        let expected = Sectors { touched_bytes: touched.len() * 32, partial_bytes: partial.count() * 32 };
        assert_eq!(Sectors::of(&view, size), expected, "{view:?}");
    }
}

#[test]
fn random_views_are_valid() {
    for seed in 0..1000 {
        let Pair { src, dst } = Pair::new(&mut fastrand::Rng::with_seed(seed), 300);
        assert_eq!((src.bounds().unwrap().start, dst.bounds().unwrap().start), (0, 0));
        assert_eq!(dst.offsets().collect::<HashSet<_>>().len(), dst.size(), "{dst:?}");
    }
    for case in benchmark_cases(1, 200) {
        assert!(case.is_large() && case.view.bounds().unwrap().end <= case.allocation, "{case:?}");
    }
}

#[test]
fn a_spreadsheet_export_reads_like_the_clean_file() {
    let clean = parse_cases(&format!("{HEADER}a\t4\t3\t4,3\t-1,4\t12\n")).unwrap();
    let saved = "\u{feff}Strides\tName \tElement Bytes\tExtents\tOffset\r\n\t\t\r\n\"-1, 4\"\ta\t4\t(4, 3)\t3\r\n";
    assert_eq!(parse_cases(saved).unwrap(), clean);
}

#[test]
fn a_bad_row_is_named_with_its_cause() {
    for (row, message) in [
        ("a\t4\t0\t4,3\t1", "line 2: 2 extents but 1 strides"),
        ("a\t4\t0\t4,x\t1,4", "line 2: `extents` has \"x\", which is not a whole number in range"),
        ("a\t4\t0\t4,3\t1,4\t11", "line 2: the view needs 12 elements, but the allocation has 11"),
        ("a\t4\t0\t4\t-1", "line 2: the view starts before the allocation or overflows: check `offset`"),
        ("a\t\t0\t4\t1", "line 2: `element_bytes` is empty"),
    ] {
        assert_eq!(parse_cases(&format!("{HEADER}{row}")).unwrap_err(), message);
    }
}

#[test]
fn every_builtin_case_has_an_equal_derived_layout() {
    struct Compare;
    impl StaticVisitor for Compare {
        fn visit<T: Element, L: seqpack::StaticLayout>(&mut self, case: &Case, _: &L) {
            assert_eq!((L::DESCRIPTOR, size_of::<T>()), (case.view.descriptor(), case.element_bytes));
        }
    }
    for case in builtin_cases() {
        assert!(case.visit_static(&mut Compare), "{} has no derived layout, or a different one", case.name);
    }
}
