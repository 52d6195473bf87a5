//! Layouts: the derive, the descriptors and their steps.

mod assembly;
mod derive;
mod fuzz;
mod fuzz_builder;
mod numpy;
mod overlap;
mod padding;
mod partly_static;
mod patterns;
mod queries;
mod text;
mod tour;

use seqpack::Descriptor;

fn parse(text: &str) -> Descriptor {
    text.parse().unwrap()
}

/// Every index of a shape, in packed order.
fn indices(extents: &[usize]) -> Vec<Vec<usize>> {
    if extents.contains(&0) {
        return Vec::new();
    }
    extents.iter().fold(vec![Vec::new()], |outer, &extent| {
        outer.iter().flat_map(|index| (0..extent).map(move |last| [index, &[last][..]].concat())).collect()
    })
}

/// Every address of a view, in packed order, worked out without the crate's help.
fn addresses(view: &Descriptor) -> Vec<usize> {
    let address = |index: Vec<usize>| {
        let distance: i128 = index.iter().zip(view.strides()).map(|(&i, &stride)| i as i128 * stride as i128).sum();
        usize::try_from(view.offset() as i128 + distance).unwrap()
    };
    indices(view.extents()).into_iter().map(address).collect()
}

fn are_distinct(addresses: impl IntoIterator<Item = usize>) -> bool {
    let mut seen = std::collections::HashSet::new();
    addresses.into_iter().all(|address| seen.insert(address))
}
