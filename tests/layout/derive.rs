//! Each piece of the derive's syntax gives the descriptor that it should.

use std::marker::PhantomData;

use seqpack::{Descriptor, Layout, Sequence, StaticLayout, seq};

/// Derives a static layout, and compares its descriptor.
macro_rules! check {
    (($($attribute:tt)*) => $extents:expr, $strides:expr, $offset:expr) => {{
        #[derive(Layout)]
        #[layout($($attribute)*)]
        struct Derived;
        assert_eq!(Derived::DESCRIPTOR, Descriptor::new(&$extents, &$strides, $offset).unwrap());
        assert_eq!(Derived.descriptor(), Ok(Derived::DESCRIPTOR));
        (0..Derived::RANK).map(|axis| Derived::OUTLINE.name(axis).unwrap_or("_")).collect::<Vec<_>>().join(" ")
    }};
}

const G: usize = 2;
const NONE: usize = 0;

#[derive(Layout)]
#[layout(shape(z = 4, y = 5, x = 6))]
struct Grid;

#[test]
fn shapes() {
    type Shape = seq![2, 3, 4];
    check!((shape()) => [], [], 0);
    check!((shape(G, G + 1)) => [2, 3], [3, 1], 0);
    check!((shape(2, 3, 4), column_major) => [2, 3, 4], [1, 2, 6], 0);
    check!((shape(2, 3), row_major, offset = 7) => [2, 3], [3, 1], 7);
    check!((shape(4, 3), strides(-1, 4), offset = 3) => [4, 3], [-1, 4], 3);
    check!((shape = Shape, strides = seq![1, 2, 6]) => [2, 3, 4], [1, 2, 6], 0);
    check!((shape(n = 2, h = 5, w = 10, c = 3), pitch_to(h = 32)) => [2, 5, 10, 3], [160, 32, 3, 1], 0);
    check!((shape(5, 3), column_major, pitch_to(1 = 8)) => [5, 3], [1, 8], 0);
    check!((shape(65537 * 65537)) => [4_295_098_369], [1], 0);
    assert_eq!(check!((shape = Shape, pitch_to(b = 8), names(a, b, _)) => [2, 3, 4], [24, 8, 1], 0), "a b _");
}

#[test]
fn slices() {
    check!((of = Grid, slice(y = 1..3, x = G..-G)) => [4, 2, 2], [30, 6, 1], 8);
    check!((of = Grid, slice(x = NONE..-NONE)) => [4, 5, 6], [30, 6, 1], 0);
    check!((of = Grid, slice(x = ..-NONE as i64, y = -G as i64..)) => [4, 2, 6], [30, 6, 1], 18);
    check!((of = Grid, slice(x = -G - 1.., y = ..-2 * G)) => [4, 1, 3], [30, 6, 1], 3);
    check!((of = Grid, slice(2 = 1..=-1)) => [4, 5, 5], [30, 6, 1], 1);
    check!((of = Grid, slice(x = 1..+3)) => [4, 5, 3], [30, 6, 1], 1);
    check!((of = Grid, slice(x = 1..;2, y = ..;-2)) => [4, 3, 3], [30, -12, 2], 25);
    check!((of = Grid, slice(x = 1..5;-3)) => [4, 5, 2], [30, 6, -3], 4);
    check!((of = Grid, flip(x), slice(x = 6..)) => [4, 5, 0], [30, 6, -1], 5);
    assert_eq!(check!((of = Grid, select(z = -1, x = G)) => [5], [6], 92), "y");
}

#[test]
fn numbers_in_one_step_mean_the_axes_before_it() {
    assert_eq!(check!((of = Grid, select(0 = 1, 1 = 2)) => [6], [1], 42), "x");
    check!((of = Grid, split(0 = (2, 2), 2 = (_, 3))) => [2, 2, 5, 2, 3], [60, 30, 6, 3, 1], 0);
    check!((shape(1, 1, 3), squeeze(0, 1)) => [3], [1], 0);
}

#[test]
fn names_follow_their_axes() {
    assert_eq!(check!((of = Grid, permute(x, 0, y)) => [6, 4, 5], [1, 30, 6], 0), "x z y");
    assert_eq!(check!((of = Grid, permute = seq![1, 2, 0], flip({ G })) => [5, 6, 4], [6, 1, -30], 90), "y x z");
    assert_eq!(check!((of = Grid, split(z = (z, k = G))) => [2, 2, 5, 6], [60, 30, 6, 1], 0), "z k y x");
    assert_eq!(check!((of = Grid, merge(plane = (y, x))) => [4, 30], [30, 1], 0), "z plane");
    assert_eq!(check!((of = Grid, merge(z, y), names(r, c)) => [20, 6], [6, 1], 0), "r c");
    assert_eq!(check!((of = Grid, reshape(a = 8, b, { G + 1 })) => [8, 5, 3], [15, 3, 1], 0), "a b _");
    assert_eq!(check!((of = Grid, reshape(G = _, { G })) => [60, 2], [2, 1], 0), "G _");
    assert_eq!(check!((of = Grid, insert(b = 1), broadcast(b = 7)) => [4, 7, 5, 6], [30, 0, 6, 1], 0), "z b y x");
    assert_eq!(check!((of = Grid, diagonal(d = (x, z))) => [5, 4], [6, 31], 0), "y d");
    let names = check!((of = Grid, window(y = (ky = 2, step = 2), x = (kx = 2, dilation = 3), z = 4))
        => [1, 2, 3, 2, 2, 4], [30, 12, 1, 6, 3, 30], 0);
    assert_eq!(names, "z y x ky kx _");
    assert_eq!(
        check!((of = Grid, rearrange("... (a b) -> b ... a", b = G)) => [2, 4, 5, 3], [1, 30, 6, 2], 0),
        "b z y a"
    );
}

#[test]
fn rearrange_keeps_its_axes_and_groups_the_packed_shape() {
    #[derive(Layout)]
    #[layout(shape(8, 3, 224, 224), rearrange("n c (h p) (w q) -> n (h w) (c p q)", p = 14, q = 14))]
    struct Patches;

    assert_eq!(<Patches as StaticLayout>::Extents::VALUES.as_slice(), [8, 16, 16, 3, 14, 14]);
    assert_eq!(<Patches as StaticLayout>::Strides::VALUES.as_slice(), [150_528, 3136, 14, 50_176, 224, 1]);
    assert_eq!(<Patches as StaticLayout>::PackedShape::VALUES.as_slice(), [8, 256, 588]);
    assert_eq!(Patches.packed_shape(), Descriptor::row_major(&[8, 256, 588]));
    assert_eq!(size_of::<Patches>(), 0);
}

#[test]
fn generic_layouts() {
    #[derive(Layout)]
    #[layout(shape(N, Self::COLUMNS), permute(1, 0))]
    struct Transposed<const N: usize>;
    impl<const N: usize> Transposed<N> {
        const COLUMNS: usize = N + 1;
    }

    #[derive(Layout)]
    #[layout(shape = S, flip(0))]
    struct Flipped<S: Sequence>(PhantomData<S>);

    #[derive(Layout)]
    #[layout(of = L, select(0 = 1))]
    struct Second<L>(PhantomData<L>)
    where
        L: Layout;

    assert_eq!(Ok(Transposed::<3>::DESCRIPTOR), Descriptor::new(&[4, 3], &[1, 4], 0));
    assert_eq!(Ok(Flipped::<seq![2, 3]>::DESCRIPTOR), Descriptor::new(&[2, 3], &[-3, 1], 3));
    assert_eq!(Ok(Second::<Transposed<3>>::DESCRIPTOR), Descriptor::new(&[3], &[4], 1));
}

#[test]
fn works_inside_a_macro_and_under_another_crate_name() {
    use seqpack as renamed;
    macro_rules! face {
        ($name:ident, $parent:ty, $axis:ident, $range:expr, $depth:expr) => {
            #[derive(renamed::Layout)]
            #[layout(crate = renamed, of = $parent)]
            #[layout(slice($axis = $range, z = $depth..-$depth), select(y = self.0 * $depth * 3))]
            struct $name(usize);
        };
    }
    face!(Face, Grid, x, ..-2, G - 1);
    assert_eq!(Face(1).descriptor(), Descriptor::new(&[2, 4], &[30, 1], 48));
}

/// A public layout may start from a private one.
#[derive(Layout)]
#[layout(of = Grid, select(z = 1))]
pub struct Plane;

const _: () = assert!(Plane::RANK == 2 && Plane::SIZE == 30 && Plane::SPAN == 30 && Plane::OFFSET == 30);
