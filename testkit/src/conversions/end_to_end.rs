//! Whole tasks, written as a user would write them.

use half::f16;
use seqpack::{Batch, Cast, CopyBatch, Descriptor, Layout, Neighbors, Normalize, Plan, copy_with, halo_regions};

use super::{Number, assert_agree};
use crate::{TestDevice, filled};

const SIDE: usize = 320;

/// An RGB frame in the middle of a square, as planes.
#[derive(Layout)]
#[layout(
    shape(h = self.height, w = self.width, c = 3),
    pad(h = ((SIDE - self.height) / 2, (SIDE - self.height).div_ceil(2))),
    pad(w = ((SIDE - self.width) / 2, (SIDE - self.width).div_ceil(2))),
    permute(c, h, w)
)]
struct Letterbox {
    height: usize,
    width: usize,
}

#[derive(Layout)]
#[layout(shape(n = 6, c = 3, h = SIDE, w = SIDE), select(n = self.0))]
struct Slot(usize);

/// Letterboxes and normalizes frames straight into their slots of a batch, by each kind of call.
pub fn check_letterbox(device: &impl TestDevice) {
    let (scale, bias, gray, untouched) = ([0.017, 0.0175, 0.0174], [-2.1, -2.0, -1.8], f16::from_f32(0.45), f16::MAX);
    let normalize = Normalize::along("c", &scale, &bias).fill(gray);
    let frames =
        [(180, 320), (180, 320), (320, 213), (320, 320), (1, 7)].map(|(height, width)| Letterbox { height, width });
    let pixels = filled::<u8>(SIDE * SIDE * 3);

    let mut expected = vec![untouched; 6 * 3 * SIDE * SIDE];
    for (frame, slot) in frames.iter().zip(expected.chunks_mut(3 * SIDE * SIDE)) {
        slot.fill(gray);
        for (i, &byte) in pixels[..frame.height * frame.width * 3].iter().enumerate() {
            let (y, x) =
                (i / 3 / frame.width + (SIDE - frame.height) / 2, i / 3 % frame.width + (SIDE - frame.width) / 2);
            slot[(i % 3 * SIDE + y) * SIDE + x] = f16::from_f32(f32::from(byte).mul_add(scale[i % 3], bias[i % 3]));
        }
    }

    let plan = Plan::copy_with(&frames[0], &Slot(0), normalize).unwrap();
    let mut batch = CopyBatch::new();
    frames.iter().enumerate().for_each(|(n, frame)| batch.push_with(0, frame, 0, &Slot(n), normalize).unwrap());
    for entry_point in ["copy_with", "Plan", "CopyBatch"] {
        let mut each = frames.iter().enumerate();
        let found = device.run_copy(&pixels, vec![untouched; expected.len()], |src, dst| match entry_point {
            "copy_with" => each.try_for_each(|(n, frame)| copy_with(frame, src, &Slot(n), dst, normalize)),
            "Plan" => each.try_for_each(|(n, frame)| plan.with_both(frame, &Slot(n))?.run(src, dst)),
            _ => batch.run(&[src], &mut [dst]),
        });
        assert_agree(&found, &expected, f16::agrees, entry_point);
    }
}

/// Sends the 26 regions of an `f64` grid as `f32`, beside one region that is not converted, and receives them again.
pub fn check_halo(device: &impl TestDevice) {
    let grid = Descriptor::row_major(&[24, 37, 44]).unwrap();
    let values = Vec::from_iter((0..grid.size()).map(|cell| (cell as f64).sqrt()));
    let addresses = |region: &Descriptor| {
        let mut addresses = vec![0u32; region.size()];
        seqpack::pack(region, &Vec::from_iter(0..grid.size() as u32), &mut addresses).unwrap();
        addresses.into_iter().map(|address| address as usize)
    };

    let (mut sends, mut receives) = (Batch::new(), Batch::new());
    let middle = Descriptor::new(&[], &[], grid.address(&[12, 18, 22]).unwrap()).unwrap();
    sends.push::<f64>(0, &middle.insert(0).unwrap().pad(0, 1, 0).unwrap()).unwrap();
    receives.push::<f64>(0, &middle.insert(0).unwrap().pad(0, 1, 0).unwrap()).unwrap();
    let mut message: Vec<u8> = bytemuck::cast_slice(&[0.0, values[middle.offset()]]).to_vec();
    let mut received = vec![-1.0; grid.size()];
    received[middle.offset()] = values[middle.offset()];
    for region in halo_regions(&grid, &[2; 3], Neighbors::All).unwrap() {
        sends.push_with::<f64, f32>(0, &region.send, Cast).unwrap();
        receives.push_with::<f64, f32>(0, &region.receive, Cast).unwrap();
        for (from, to) in addresses(&region.send).zip(addresses(&region.receive)) {
            message.extend((values[from] as f32).to_ne_bytes());
            received[to] = (values[from] as f32).into();
        }
    }

    let found = device.run_copy(&values, vec![9; message.len()], |grid, message| sends.pack(&[grid], message));
    assert_agree(&found, &message, u8::agrees, "the message");
    let found =
        device.run_copy(&message, vec![-1.0; grid.size()], |message, grid| receives.unpack(message, &mut [grid]));
    assert_agree(&found, &received, f64::agrees, "the ghost cells");
}
