//! Runs a copy of each kind on a small stack. It is also compiled as a program, against release builds of seqpack.

use seqpack::{Cast, Conversion, Descriptor, Fill, Layout, PaddedDescriptor, Plan, StaticLayout, pack, pack_with};

#[derive(Layout)]
#[layout(shape(128, 128), permute(1, 0))]
struct Transposed;

/// Checks one element in every few against `layout.address`.
#[inline(never)]
fn check_pack<S, D>(
    layout: &PaddedDescriptor,
    make: fn(usize) -> S,
    convert: fn(S) -> D,
    conversion: impl Conversion<S, D>,
) where
    [S]: seqpack::Buffer<Element = S>,
    [D]: seqpack::BufferMut<Element = D>,
    S: Copy,
    D: Copy + Default + PartialEq,
{
    let (src, mut dst) = (Vec::from_iter((0..layout.required_len()).map(make)), vec![convert(make(1)); layout.size()]);
    pack_with(layout, &src[..], &mut dst[..], conversion).unwrap();
    let mut index = vec![0; layout.rank()];
    for linear_index in (0..layout.size()).step_by(1 + layout.size() / 40_000 * 2) {
        let mut rest = linear_index;
        for (position, extent) in index.iter_mut().zip(layout.extents()).rev() {
            (*position, rest) = (rest % extent, rest / extent);
        }
        let expected = layout.address(&index).map_or(D::default(), |address| convert(src[address]));
        assert!(dst[linear_index] == expected, "element {linear_index} of {layout:?}");
    }
}

fn build_layouts() -> Vec<PaddedDescriptor> {
    let permute = |extents: &[usize], order: &[usize]| Descriptor::row_major(extents).unwrap().permute(order).unwrap();
    let strided = [
        permute(&[128, 128], &[1, 0]),
        permute(&[1501, 1403], &[1, 0]),
        permute(&[3, 500, 700], &[1, 2, 0]),
        permute(&[500, 700, 3], &[2, 0, 1]),
        permute(&[300, 400, 5], &[0, 1, 2]).flip(2).unwrap(),
        permute(&[40, 30, 7, 9], &[2, 0, 3, 1]),
        permute(&[90, 80, 300], &[1, 0, 2]),
        permute(&[2; 18], &Vec::from_iter((0..18).rev())),
    ];
    let pad_every_axis = |view: &Descriptor| {
        (0..view.rank().min(4)).fold((*view).into(), |view: PaddedDescriptor, axis| view.pad(axis, 1, 0).unwrap())
    };
    // Eight predicates that each vary along several axes make the deepest recursion.
    let windows = (0..8).fold(PaddedDescriptor::from(permute(&[2; 8], &[7, 6, 5, 4, 3, 2, 1, 0])), |view, axis| {
        view.pad(2 * axis, 1, 0).unwrap().window(2 * axis, 2, 1, 1).unwrap()
    });
    strided.iter().flat_map(|view| [(*view).into(), pad_every_axis(view)]).chain([windows]).collect()
}

pub fn check_copies_on_stack(stack_bytes: usize) {
    let layouts = build_layouts();
    let check = move || {
        for layout in &layouts {
            check_pack(layout, |index| (index % 251) as u8, |value| value, Fill(0));
            check_pack(layout, |index| [index as u8, (index >> 8) as u8, 7], |value| value, Fill([0; 3]));
            check_pack(layout, |index| index as u64, |value| value, Fill(0));
            check_pack(layout, |index| index as f32, f64::from, Cast);
        }
        let (src, mut dst) = (Vec::from_iter(0..Transposed::SIZE as u16), vec![0; 2 * Transposed::SIZE]);
        let (by_function, by_plan) = dst.split_at_mut(Transposed::SIZE);
        pack(&Transposed, &src[..], by_function).unwrap();
        Plan::pack(&Transposed).unwrap().run(&src[..], by_plan).unwrap();
        assert!(by_function[..3] == [0, 128, 256] && by_function == by_plan);
    };
    std::thread::Builder::new().stack_size(stack_bytes).spawn(check).unwrap().join().unwrap();
}

fn main() {
    check_copies_on_stack(std::env::args().nth(1).map_or(64, |kib| kib.parse().unwrap()) << 10);
}
