//! Every value of the small types, and the places where rounding can go wrong.

use half::{bf16, f16};
use seqpack::{Cast, Conversion, Descriptor, Normalize, pack_with};

use super::{Number, assert_agree};
use crate::TestDevice;

/// Checks a cast of each pair's first to its second: in one run, reversed, and transposed, as each has its own kernel.
#[track_caller]
fn check_cast<S: Number, D: Number>(device: &impl TestDevice, pairs: &[(S, D)])
where
    Cast: Conversion<S, D>,
{
    let len = pairs.len().next_multiple_of(64);
    let pairs = Vec::from_iter(pairs.iter().copied().cycle().take(len));
    let src = Vec::from_iter(pairs.iter().map(|pair| pair.0));
    let matrix = Descriptor::row_major(&[len / 64, 64]).unwrap();
    for view in [matrix, matrix.flip(1).unwrap(), matrix.permute(&[1, 0]).unwrap()] {
        let address = |i| view.address(&[i / view.extent(1), i % view.extent(1)]).unwrap();
        let expected = Vec::from_iter((0..len).map(|i| pairs[address(i)].1));
        let found = device.run_copy(&src, vec![D::nearest(99.0); len], |src, dst| pack_with(&view, src, dst, Cast));
        assert_agree(&found, &expected, D::agrees, &format!("{} in {view:?}", std::any::type_name::<(S, D)>()));
    }
}

/// Widens all 65,536 values of `f16` and `bf16`, and narrows each, every tie between two, and the ties' neighbours.
pub fn check_every_16_bit_value(device: &impl TestDevice) {
    check_16_bits::<f16>(device, 10);
    check_16_bits::<bf16>(device, 7);
}

/// The expectations come from the format's definition, and not from any converter.
fn check_16_bits<T: Number>(device: &impl TestDevice, fraction_bits: u16)
where
    Cast: Conversion<T, f32> + Conversion<f32, T>,
{
    const SIGN: u16 = 0x8000;
    let (infinity, one) = (0x7fff >> fraction_bits << fraction_bits, 1 << fraction_bits);
    // For infinity's bits, this is the power of two that follows the largest number.
    let magnitude = |bits: u16| {
        let (exponent, bias) = (i32::from(bits >> fraction_bits), i32::from(infinity >> fraction_bits) / 2);
        let significand = if exponent == 0 { bits } else { bits % one + one };
        f64::from(significand) * 2f64.powi(exponent.max(1) - bias - i32::from(fraction_bits))
    };
    let value = |bits: u16| match bits.cmp(&infinity) {
        std::cmp::Ordering::Less => magnitude(bits) as f32,
        std::cmp::Ordering::Equal => f32::INFINITY,
        std::cmp::Ordering::Greater => f32::NAN,
    };
    let signed =
        |(value, bits): (f32, u16)| [(value, bytemuck::cast::<_, T>(bits)), (-value, bytemuck::cast(bits | SIGN))];

    let exact = Vec::from_iter((0..SIGN).map(|bits| (value(bits), bits)).flat_map(signed));
    check_cast::<T, f32>(device, &Vec::from_iter(exact.iter().map(|&(wide, narrow)| (narrow, wide))));

    let around_ties = (0..infinity).flat_map(|below| {
        let tie = ((magnitude(below) + magnitude(below + 1)) / 2.0) as f32;
        [(tie.next_down(), below), (tie, below + below % 2), (tie.next_up(), below + 1)]
    });
    // Cutting these NaNs short, or rounding them up, would make an infinity or a zero.
    let nans = [0x7f80_0001, 0x7f80_1000, 0x7fc0_0000, 0x7fff_ffff].map(|bits| (f32::from_bits(bits), SIGN - 1));
    let extremes = [(f32::MAX, infinity), (f32::from_bits(1), 0)];
    let inexact = around_ties.chain(nans).chain(extremes).flat_map(signed);
    check_cast::<f32, T>(device, &Vec::from_iter(exact.into_iter().chain(inexact)));
}

/// Ties, subnormals, overflow, infinities and NaN between `f64` and `f32`.
pub fn check_doubles(device: &impl TestDevice) {
    let infinity = f32::INFINITY.to_bits();
    let samples = (0..64).chain(0x007f_ffc0..0x0080_0040).chain((0..infinity).step_by(65_521)).chain([infinity - 1]);
    let mut pairs = vec![(f64::INFINITY, f32::INFINITY), (f64::NAN, f32::NAN)];
    pairs.extend(samples.clone().map(|bits| (f32::from_bits(bits).into(), f32::from_bits(bits))));
    let signed = |pairs: &[(f64, f32)]| Vec::from_iter(pairs.iter().flat_map(|&(a, b)| [(a, b), (-a, -b)]));
    check_cast(device, &Vec::from_iter(signed(&pairs).into_iter().map(|(wide, narrow)| (narrow, wide))));

    for bits in samples {
        let [below, above] = [bits, bits + 1].map(f32::from_bits);
        let tie = (f64::from(below) + f64::from(above).min(2f64.powi(128))) / 2.0;
        pairs.extend([(tie.next_down(), below), (tie, f32::from_bits(bits + bits % 2)), (tie.next_up(), above)]);
    }
    let barely_nan = f64::from_bits(f64::INFINITY.to_bits() + 1);
    pairs.extend([(f64::MAX, f32::INFINITY), (f64::from_bits(1), 0.0), (barely_nan, f32::NAN)]);
    check_cast(device, &signed(&pairs));
}

/// Casts and normalizes every `u8`, with scales that overflow, underflow, and tell one rounding from two.
pub fn check_every_byte(device: &impl TestDevice) {
    check_bytes::<f32>(device);
    check_bytes::<f16>(device);
    check_bytes::<bf16>(device);
}

fn check_bytes<D: Number>(device: &impl TestDevice)
where
    Cast: Conversion<u8, D>,
    for<'a> Normalize<'a>: Conversion<u8, D>,
{
    check_cast(device, &Vec::from_iter((0..=255u8).map(|byte| (byte, D::nearest(byte.into())))));

    let scale = [1.0 / 255.0, 0.1, 1e37, 300.0, 1e-42, 3e-8, f32::INFINITY, -1.0, f32::NAN];
    let bias = [-0.5, -10.0, 0.0, 0.0, 1e-45, 0.0, 1.0, -0.0, 0.0];
    let planar = Descriptor::new(&[scale.len(), 256], &[0, 1], 0).unwrap();
    for (view, axis) in [(planar, 0), (planar.permute(&[1, 0]).unwrap(), 1)] {
        let expected = Vec::from_iter((0..view.size()).map(|i| {
            let index = [i / view.extent(1), i % view.extent(1)];
            D::nearest((index[1 - axis] as f32).mul_add(scale[index[axis]], bias[index[axis]]).into())
        }));
        let found = device.run_copy(&Vec::from_iter(0..=255u8), vec![D::nearest(99.0); view.size()], |src, dst| {
            pack_with(&view, src, dst, Normalize::along(axis, &scale, &bias))
        });
        assert_agree(&found, &expected, D::agrees, &format!("{} in {view:?}", std::any::type_name::<D>()));
    }
}
