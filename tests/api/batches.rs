//! `Batch` and `CopyBatch`.

use bytemuck::cast_slice;
use seqpack::{AnyBuffer, AnyBufferMut, Batch, CopyBatch, Descriptor};
use seqpack_testkit::allocations::allocations_in;
use seqpack_testkit::random::Pair;

use crate::{Column, ROTATED, Rotated, UNTOUCHED, assert_rejected, counting, layout};

/// Regions of `i32`, each with its buffer.
fn batch_of(regions: &[(usize, Descriptor)]) -> Batch {
    let mut batch = Batch::new();
    for (buffer, region) in regions {
        batch.push::<i32>(*buffer, region).unwrap();
    }
    batch
}

/// Copies of `i32` from buffer 0 to buffer 0.
fn copies_of(pairs: &[(Descriptor, Descriptor)]) -> CopyBatch {
    let mut batch = CopyBatch::new();
    pairs.iter().for_each(|(from, to)| batch.push::<i32>(0, from, 0, to).unwrap());
    batch
}

/// Two elements, `stride` apart.
fn pair(offset: usize, stride: isize) -> Descriptor {
    layout(&[2], &[stride], offset)
}

#[test]
fn a_message_mixes_types_and_kinds_of_layout() {
    let mut batch = Batch::new();
    assert_eq!(batch.push::<u8>(1, &Column { rows: 3, x: 1 }).unwrap(), 0..3);
    assert_eq!(batch.push::<i32>(0, &Rotated).unwrap(), 4..52);
    assert_eq!(batch.push::<u8>(1, &Column { rows: 0, x: 0 }).unwrap(), 52..52);
    assert_eq!(batch.push::<f64>(2, &pair(2, -2)).unwrap(), 56..72);
    assert_eq!(batch.message_bytes(), 72);

    let (numbers, bytes, reals) = (counting(12), *b"abcdefghijkl", [0.5, 1.5, 2.5f64]);
    let expected = [b"bfj?", cast_slice::<i32, u8>(&ROTATED), b"????", cast_slice(&[2.5, 0.5f64])].concat();
    // The message need not be aligned for its regions.
    for start in 0..8 {
        let message = &mut [b'?'; 80][start..][..72];
        batch.pack(&[&numbers as &dyn AnyBuffer, &bytes, &reals], message).unwrap();
        assert_eq!(message, expected);

        let mut restored = ([UNTOUCHED; 12], *b"............", [9.0f64; 3]);
        let mut buffers = [&mut restored.0 as &mut dyn AnyBufferMut, &mut restored.1, &mut restored.2];
        batch.unpack(message, &mut buffers).unwrap();
        assert_eq!((&restored.0[..], &restored.1, restored.2), (&numbers[..], b".b...f...j..", [0.5, 9.0, 2.5]));
    }
}

#[test]
fn copies_mix_types_and_buffers() {
    let mut batch = CopyBatch::new();
    batch.push::<u8>(0, &pair(0, 1), 1, &pair(2, -2)).unwrap();
    batch.push::<i32>(1, &Rotated, 0, &Descriptor::row_major(&[4, 3]).unwrap()).unwrap();
    let (mut numbers, mut bytes) = ([0; 12], *b"...");
    let mut destinations = [&mut numbers as &mut dyn AnyBufferMut, &mut bytes];
    batch.baked().run(&[b"ab" as &dyn AnyBuffer, &counting(12)], &mut destinations).unwrap();
    assert_eq!((numbers, &bytes), (ROTATED, b"b.a"));

    let mut swap = CopyBatch::new();
    swap.push::<i32>(0, &pair(0, 2), 1, &pair(1, 2)).unwrap();
    swap.push::<i32>(1, &pair(0, 2), 0, &pair(1, 2)).unwrap();
    let mut buffers = [[1, 0, 2, 0], [3, 0, 4, 0]];
    swap.run_within(&mut buffers).unwrap();
    assert_eq!(buffers, [[1, 3, 2, 4], [3, 1, 4, 2]]);
}

#[test]
fn batches_of_nothing_succeed() {
    let mut none: [[i32; 0]; 0] = [];
    Batch::new().pack(&none, &mut [0u8; 0]).unwrap();
    Batch::new().unpack(&[0u8; 0], &mut none).unwrap();
    CopyBatch::new().run_within(&mut none).unwrap();

    let mut batch = batch_of(&[(0, layout(&[0, 3], &[1, 5], 99))]);
    assert_eq!(batch.push::<()>(1, &Rotated).unwrap(), 0..0);
    let (mut numbers, mut units) = ([UNTOUCHED], [(); 12]);
    batch.unpack(&[0u8; 0], &mut [&mut numbers as &mut dyn AnyBufferMut, &mut units]).unwrap();
    assert_eq!(numbers, [UNTOUCHED]);
}

#[test]
fn random_regions_agree_with_an_index_loop() {
    let rng = &mut fastrand::Rng::with_seed(5);
    let pairs: Vec<_> = (0..200).map(|_| Pair::new(rng, 2000)).collect();
    let (mut reader, mut writer, mut copier) = (Batch::new(), Batch::new(), CopyBatch::new());
    let (mut sources, mut expected) = (Vec::new(), Vec::new());
    for (buffer, Pair { src, dst }) in pairs.iter().enumerate() {
        reader.push::<i32>(buffer, &src.descriptor()).unwrap();
        writer.push::<i32>(buffer, &dst.descriptor()).unwrap();
        copier.push::<i32>(buffer, &src.descriptor(), buffer, &dst.descriptor()).unwrap();
        sources.push(counting(src.bounds().unwrap().end));
        expected.push(vec![UNTOUCHED; dst.bounds().unwrap().end]);
        src.offsets().zip(dst.offsets()).for_each(|(from, to)| expected[buffer][to] = from as i32);
    }
    let mut message = vec![UNTOUCHED; reader.message_bytes() / 4];
    reader.pack(&sources, &mut message).unwrap();
    assert!(message.iter().map(|&address| address as usize).eq(pairs.iter().flat_map(|pair| pair.src.offsets())));

    let mut unpacked: Vec<_> = expected.iter().map(|buffer| vec![UNTOUCHED; buffer.len()]).collect();
    let mut copied = unpacked.clone();
    writer.unpack(&message, &mut unpacked).unwrap();
    copier.run(&sources, &mut copied).unwrap();
    assert!(unpacked == expected && copied == expected);
}

#[test]
fn thousands_of_regions_run_without_allocating() {
    // Each is a column of one of 50 blocks of 3 × 100, so that the spans of many interleave.
    let column = |i: usize| layout(&[3], &[100], i / 100 * 300 + i % 100);
    let batch = batch_of(&(0..5000).map(|i| (0, column(i))).collect::<Vec<_>>());
    let copies = copies_of(&(0..2500).map(|i| (column(2 * i), column(2 * i + 1))).collect::<Vec<_>>());
    let (src, mut message, mut grid) = (counting(15_000), vec![0; 15_000], vec![0; 15_000]);
    let mut step = || {
        batch.pack(&[&src], &mut message).unwrap();
        batch.unpack(&message, &mut [&mut grid]).unwrap();
        copies.run_within(&mut [&mut grid]).unwrap();
    };
    step();
    assert_eq!(allocations_in(step), 0);
    assert!(message.into_iter().eq((0..15_000).map(|i| i / 300 * 300 + i % 300 / 3 + i % 3 * 100)));
    assert!(grid.into_iter().eq((0..15_000).map(|i| i / 2 * 2)));
}

#[test]
fn wrong_buffers_are_rejected_before_any_region_moves() {
    let batch = batch_of(&[(0, pair(0, 1)), (1, pair(0, 1)), (1, pair(2, 3))]);
    let (six, message) = (counting(6), counting(6));
    assert_rejected(6, "the batch uses 2 buffers, but got 1", |dst| batch.pack(&[&six], dst));
    assert_rejected(6, "the batch uses 2 buffers, but got 1", |dst| batch.unpack(&message, &mut [dst]));
    let short = "region 2 needs 6 elements in buffer 1, which has 5";
    assert_rejected(6, short, |dst| batch.pack(&[&six[..], &six[..5]], dst));
    assert_rejected(7, short, |dst| batch.unpack(&message, &mut <[_; 2]>::from(dst.split_at_mut(2))));
    let mistyped = "the batch has elements of type i32 in buffer 1, not f32";
    assert_rejected(6, mistyped, |dst| batch.pack(&[&six as &dyn AnyBuffer, &[0f32; 6]], dst));
    for len in [5, 7] {
        let inexact = &format!("the batch's message must have exactly 24 bytes, but it has {}", 4 * len);
        assert_rejected(len, inexact, |dst| batch.pack(&[&six, &six], dst));
        assert_rejected(12, inexact, |dst| batch.unpack(&counting(len), &mut <[_; 2]>::from(dst.split_at_mut(6))));
    }

    let copies = copies_of(&[(pair(0, 1), pair(2, 1)), (pair(4, 1), pair(6, 1))]);
    assert_rejected(8, "the batch uses 1 buffers, but got 0", |dst| copies.run(&[] as &[Vec<i32>], &mut [dst]));
    assert_rejected(8, "region 1 needs 6 elements in buffer 0, which has 5", |dst| {
        copies.run(&[&six[..5]], &mut [dst])
    });
    assert_rejected(7, "region 1 needs 8 elements in buffer 0, which has 7", |dst| copies.run_within(&mut [dst]));
}

#[test]
fn regions_that_overlap_can_be_read_but_not_written() {
    let crossing = batch_of(&[(0, pair(0, 4)), (0, pair(1, 1)), (0, pair(3, 1))]);
    let mut message = [0; 6];
    crossing.pack(&[counting(5)], &mut message).unwrap();
    assert_eq!(message, [0, 4, 1, 2, 3, 4]);
    assert_rejected(5, "the destination of region 0 overlaps region 2", |dst| crossing.unpack(&message, &mut [dst]));
    assert_rejected(5, "the layout overlaps itself: two of its indices share an address", |dst| {
        batch_of(&[(0, pair(0, 1)), (0, pair(3, 0))]).unpack(&[0; 4], &mut [dst])
    });

    let twice = copies_of(&[(pair(0, 1), pair(2, 2)), (pair(0, 1), pair(3, 1))]);
    assert_rejected(5, "the destination of region 0 overlaps region 1", |dst| twice.run(&[[1, 2]], &mut [dst]));
    let chain = copies_of(&[(pair(0, 1), pair(2, 1)), (pair(2, 1), pair(4, 1))]);
    assert_rejected(6, "the destination of region 0 overlaps region 1", |dst| chain.run_within(&mut [dst]));
    let mut apart = [[UNTOUCHED; 6]];
    chain.run(&[counting(4)], &mut apart).unwrap();
    assert_eq!(apart, [[UNTOUCHED, UNTOUCHED, 0, 1, 2, 3]]);
}

#[test]
fn a_region_added_after_a_run_is_checked() {
    let (mut batch, mut copies) = (batch_of(&[(0, pair(0, 1))]), copies_of(&[(pair(2, 1), pair(0, 1))]));
    batch.unpack(&[1, 2], &mut [[0; 2]]).unwrap();
    copies.run_within(&mut [[0; 4]]).unwrap();
    batch.push::<i32>(0, &pair(1, 1)).unwrap();
    copies.push::<i32>(0, &pair(1, 3), 0, &pair(5, 1)).unwrap();
    assert_rejected(3, "the destination of region 0 overlaps region 1", |dst| batch.unpack(&[0; 4], &mut [dst]));
    assert_rejected(7, "the destination of region 0 overlaps region 1", |dst| copies.run_within(&mut [dst]));
}

#[test]
fn a_rejected_region_leaves_the_batch_as_it_was() {
    let (mut batch, mut copies) = (batch_of(&[(0, pair(0, 2))]), copies_of(&[(pair(0, 2), pair(0, 1))]));
    let mistyped = "the batch has elements of type i32 in buffer 0, not u32";
    assert_eq!(batch.push::<u32>(0, &pair(0, 1)).unwrap_err().to_string(), mistyped);
    assert_eq!(copies.push::<u32>(1, &pair(0, 1), 0, &pair(2, 1)).unwrap_err().to_string(), mistyped);
    let too_large = batch.push::<u8>(1, &layout(&[isize::MAX as usize], &[0], 0)).unwrap_err();
    assert!(too_large.to_string().contains("overflow the limit"), "{too_large}");
    assert!(batch.push::<i32>(1, &Column { rows: 1, x: 9 }).is_err());
    assert!(copies.push::<i32>(1, &pair(0, 1), 1, &pair(0, 0)).is_err());

    let (mut packed, mut copied) = ([0; 2], [[0; 2]]);
    batch.pack(&[[5, 6, 7]], &mut packed).unwrap();
    copies.run(&[[5, 6, 7]], &mut copied).unwrap();
    assert_eq!((packed, copied), ([5, 7], [[5, 7]]));
}

#[test]
fn a_batch_large_enough_for_threads_copies_every_region() {
    let (rows, len) = (40, 20_000);
    let row = |index: usize| layout(&[len], &[1], index * len);
    let mut reverse = CopyBatch::new();
    (0..rows).for_each(|index| reverse.push::<i32>(0, &row(index), 0, &row(rows - 1 - index)).unwrap());
    let (src, mut dst) = (counting(rows * len), vec![UNTOUCHED; rows * len]);
    reverse.run(&[&src], &mut [&mut dst]).unwrap();
    assert!(dst.chunks(len).eq(src.chunks(len).rev()));
}

#[test]
fn blocked_regions_are_apart_or_else_not_said_to_overlap() {
    let blocked = Descriptor::row_major(&[2, 5]).unwrap().pad_to(1, 4).unwrap().split(1, 4).unwrap();
    let (mut images, mut halves) = (Batch::new(), Batch::new());
    for nth in 0..2 {
        images.push::<i32>(0, &blocked.select(0, nth).unwrap()).unwrap();
        halves.push::<i32>(0, &blocked.slice(2, 2 * nth..2 * nth + 2, 1).unwrap()).unwrap();
    }
    let mut dst = [[UNTOUCHED; 10]];
    images.unpack(&counting(16), &mut dst).unwrap();
    assert_eq!(dst, [[0, 1, 2, 3, 4, 8, 9, 10, 11, 12]]);
    let message = "the destination of region 0 could not be proven disjoint from region 1";
    assert_rejected(10, message, |dst| halves.unpack(&counting(16), &mut [dst]));
}

#[test]
fn interleaved_regions_are_rejected_exactly_when_two_share_an_element() {
    let (rng, mut rejected_count) = (&mut fastrand::Rng::with_seed(9), 0);
    for _ in 0..2000 {
        let pitch = rng.isize(6..30);
        let random_region = |_| {
            let strides = [rng.choice([1, 1, -1, 2]).unwrap() * pitch + rng.isize(..) % 2, rng.isize(1..3)];
            (0, layout(&[rng.usize(..4), rng.usize(1..3)], &strides, rng.usize(62..120)))
        };
        let regions: Vec<_> = (0..5).map(random_region).collect();
        let (batch, mut addresses) = (batch_of(&regions), vec![0; regions.iter().map(|each| each.1.size()).sum()]);
        batch.pack(&[counting(250)], &mut addresses).unwrap();
        let is_rejected = batch.unpack(&addresses, &mut [[0; 250]]).is_err();
        addresses.sort_unstable();
        assert_eq!(is_rejected, addresses.windows(2).any(|pair| pair[0] == pair[1]), "{regions:?}");
        rejected_count += usize::from(is_rejected);
    }
    assert!((200..1800).contains(&rejected_count), "{rejected_count}");
}

#[test]
fn many_regions_are_rejected_exactly_when_two_share_an_element() {
    let (rng, mut rejected_count) = (&mut fastrand::Rng::with_seed(10), 0);
    for round in 0..300 {
        // Disjoint regions with a few pitches or with arbitrary ones, and then one more that may overlap any of them.
        let (mut is_written, mut regions) = (vec![false; 6000], Vec::new());
        let region_count = rng.usize(10..150);
        while regions.len() < region_count {
            let pitch = if round % 2 == 0 { rng.choice([40, 41, -40, 400]).unwrap() } else { rng.isize(7..900) };
            let region = layout(&[rng.usize(1..4), rng.usize(1..4)], &[pitch, rng.isize(1..3)], rng.usize(100..4000));
            let mut addresses = vec![0; region.size()];
            seqpack::pack(&region, &counting(6000), &mut addresses).unwrap();
            let overlaps = addresses.iter().any(|&address| is_written[address as usize]);
            if !overlaps || regions.len() + 1 == region_count && rng.u8(..4) == 0 {
                addresses.iter().for_each(|&address| is_written[address as usize] = true);
                regions.insert(rng.usize(..=regions.len()), (0, region));
            }
        }
        let size = regions.iter().map(|(_, region)| region.size()).sum::<usize>();
        let is_disjoint = size == is_written.iter().filter(|&&is_written| is_written).count();
        assert_eq!(batch_of(&regions).unpack(&vec![0; size], &mut [[0; 6000]]).is_ok(), is_disjoint, "{regions:?}");
        rejected_count += usize::from(!is_disjoint);

        // The same regions in place, where only the first half is written.
        let (written, read) = regions.split_at(regions.len() / 2);
        let mut copies = CopyBatch::new();
        for (index, ((_, to), (_, from))) in written.iter().zip(read).enumerate() {
            copies.push::<i32>(1, &to.packed(), 0, to).unwrap();
            copies.push::<i32>(0, from, 2, &layout(from.extents(), from.packed().strides(), 9 * index)).unwrap();
        }
        let conflicts = |(index, (_, to)): (usize, &(usize, Descriptor))| {
            written[..index].iter().chain(&read[..written.len()]).any(|(_, other)| to.check_disjoint(other).is_err())
        };
        assert_eq!(
            copies.run_within(&mut [[0; 6000]; 3]).is_err(),
            written.iter().enumerate().any(conflicts),
            "{regions:?}"
        );
    }
    assert!(rejected_count > 10, "{rejected_count}");
}

#[test]
fn a_batch_of_a_row_and_many_columns_stays_small() {
    const COLUMN_COUNT: usize = 20_000;
    let (message, mut matrix) = (counting(3 * COLUMN_COUNT), vec![UNTOUCHED; 3 * COLUMN_COUNT]);
    let peak_bytes = seqpack_testkit::allocations::measure_peak_bytes(|| {
        let mut batch = batch_of(&[(0, layout(&[COLUMN_COUNT], &[1], 0))]);
        (0..COLUMN_COUNT)
            .for_each(|column| _ = batch.push::<i32>(0, &pair(COLUMN_COUNT + column, COLUMN_COUNT as isize)).unwrap());
        batch.unpack(&message, &mut [&mut matrix]).unwrap();
    });
    assert_eq!(matrix[COLUMN_COUNT - 1..][..3], [19_999, 20_000, 20_002]);
    assert!(peak_bytes < 500 * COLUMN_COUNT, "{peak_bytes}");
}

#[test]
fn regions_that_no_stride_separates_are_checked_without_storing_their_runs() {
    const REGION_COUNT: usize = 600;
    // The plane pitch is not a multiple of the row pitch, so the regions intersect modulo either.
    let (row_pitch, plane_pitch) = (REGION_COUNT as isize, 8 * REGION_COUNT as isize + 250);
    let regions = Vec::from_iter((0..REGION_COUNT).map(|x| (0, layout(&[8, 8], &[plane_pitch, row_pitch], x))));
    let (mut batch, len) = (batch_of(&regions), regions[REGION_COUNT - 1].1.required_len());
    let (mut message, mut grid) = (counting(64 * REGION_COUNT), [vec![UNTOUCHED; len]]);
    let peak_bytes = seqpack_testkit::allocations::measure_peak_bytes(|| batch.unpack(&message, &mut grid).unwrap());
    assert_eq!(grid[0][len - 1], message[message.len() - 1]);
    assert!(peak_bytes < 250 * REGION_COUNT, "{peak_bytes}");

    // One element of this region is in the gap after the first plane, and the other is the last of region 300.
    let (in_gap, shared) = (8 * REGION_COUNT, regions[300].1.required_len() - 1);
    batch.push::<i32>(0, &pair(in_gap, (shared - in_gap) as isize)).unwrap();
    message.extend([0; 2]);
    assert_rejected(len, "the destination of region 300 overlaps region 600", |dst| batch.unpack(&message, &mut [dst]));
}
