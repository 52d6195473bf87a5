//! Views and packers of device memory.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, DevicePtr, DeviceSlice};
use seqpack::cuda::RawBuffer;
use seqpack::view::{AsView, AsViewMut};
use seqpack::{Descriptor, DeviceId, Error, Layout, View, pack};

#[derive(Layout)]
#[layout(shape(4, 3), strides(-1, 4), offset = 3)]
struct Rotated;

const ROTATED: [i32; 12] = [3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8];

/// A stream of its own, with a buffer in which each element is its own address.
fn counting(len: i32) -> (Arc<CudaStream>, CudaSlice<i32>) {
    let stream = crate::context().new_stream().unwrap();
    let buffer = stream.clone_htod(&Vec::from_iter(0..len)).unwrap();
    (stream, buffer)
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_view_packs_into_memory_on_its_own_stream() {
    let (stream, buffer) = counting(15);
    let address = buffer.device_ptr(&stream).0;
    let view = View::new(&Rotated, Arc::new(buffer)).unwrap();
    assert_eq!((view.device(), view.data_handle() as u64), (DeviceId::cuda(0), address + 12));
    assert!(view.is_reference_counted() && view.keep_alive().is_some());

    let packed: CudaSlice<i32> = view.to_packed().unwrap();
    assert_eq!(packed.stream().cu_stream(), stream.cu_stream());
    assert_eq!(stream.clone_dtoh(&packed).unwrap(), ROTATED);
    // The pool is likely to hand this memory out again, so the zeros below are not luck.
    drop(packed);
    let mut blank = view.allocate_packed().unwrap();
    assert_eq!(stream.clone_dtoh(&blank).unwrap(), [0; 12]);
    view.pack_into(&mut blank).unwrap();
    assert_eq!(stream.clone_dtoh(&blank).unwrap(), ROTATED);
}

#[test]
#[ignore = "needs a CUDA device"]
fn the_deep_copy_lends_only_a_packed_view() {
    let (stream, buffer) = counting(20);
    let rows = View::new(&Descriptor::new(&[4, 3], &[3, 1], 5).unwrap(), &buffer).unwrap();
    let lent = rows.packed().unwrap();
    assert!(lent.is_borrowed());
    assert_eq!((lent.device_ptr(&stream).0, lent.len()), (rows.data_handle() as u64, 12));
    assert_eq!(stream.clone_dtoh(&lent).unwrap(), Vec::from_iter(5..17));
    let mut again = stream.alloc_zeros::<i32>(12).unwrap();
    pack(&Rotated, &lent, &mut again).unwrap();
    assert_eq!(stream.clone_dtoh(&again).unwrap(), ROTATED.map(|address| address + 5));

    let rotated = View::new(&Rotated, buffer.slice(1..)).unwrap();
    let copied = rotated.packed().unwrap();
    assert!(!copied.is_borrowed());
    assert_eq!(stream.clone_dtoh(&copied).unwrap(), ROTATED.map(|address| address + 1));
}

#[test]
#[ignore = "needs a CUDA device"]
fn views_are_destinations() {
    let (stream, buffer) = counting(12);
    let column = |x| Descriptor::new(&[3], &[4], x).unwrap();
    let (src, mut grid) = (View::new(&column(1), &buffer).unwrap(), stream.alloc_zeros::<i32>(12).unwrap());
    View::new(&column(0), &mut grid).unwrap().copy_from(&src).unwrap();
    View::new(&column(0), grid.slice_mut(3..)).unwrap().unpack(&src.packed().unwrap()).unwrap();
    assert_eq!(stream.clone_dtoh(&grid).unwrap(), [1, 0, 0, 1, 5, 0, 0, 5, 9, 0, 0, 9]);

    let address = grid.device_ptr(&stream).0;
    assert_eq!(View::new(&column(2), &mut grid).unwrap().data_handle_mut() as u64, address + 8);
}

#[test]
#[ignore = "needs a CUDA device"]
fn raw_and_managed_memory_make_views() {
    let (stream, buffer) = counting(12);
    // SAFETY: the buffer holds these 48 bytes, outlives their use, and is used on this stream only.
    let raw = unsafe { RawBuffer::<[u8; 3]>::new(buffer.device_ptr(&stream).0, 16, stream.clone()) };
    let every_fourth = View::new(&Descriptor::new(&[4], &[4], 0).unwrap(), raw).unwrap().to_packed().unwrap();
    assert_eq!(stream.clone_dtoh(&every_fourth).unwrap(), [[0, 0, 0], [3, 0, 0], [6, 0, 0], [9, 0, 0]]);

    // SAFETY: the memory is written before it is read.
    let mut managed = unsafe { stream.context().alloc_unified::<i32>(12, true) }.unwrap();
    View::new(&Rotated, &mut managed).unwrap().unpack_from(&stream.clone_htod(&ROTATED).unwrap()).unwrap();
    assert_eq!(managed.as_slice().unwrap(), Vec::from_iter(0..12));
    let packed = View::new(&Rotated, &managed).unwrap().to_packed().unwrap();
    assert_eq!(packed.stream().clone_dtoh(&packed).unwrap(), ROTATED);
}

#[test]
#[ignore = "needs a CUDA device"]
fn empty_and_oversized_views() {
    let (stream, buffer) = counting(12);
    let empty = View::new(&Descriptor::new(&[0, 3], &[1, 5], 99).unwrap(), &buffer).unwrap();
    assert!(empty.to_packed().unwrap().is_empty() && empty.allocate_packed().unwrap().is_empty());
    assert!(empty.packed().unwrap().is_empty());
    for size in [1 << 44, 1 << 62] {
        let huge = View::new(&Descriptor::new(&[size], &[0], 0).unwrap(), &buffer).unwrap();
        let error = huge.to_packed().unwrap_err().to_string();
        assert!(error.to_lowercase().contains("memory"), "{error}");
    }
    assert_eq!(stream.clone_dtoh(&View::new(&Rotated, &buffer).unwrap().to_packed().unwrap()).unwrap(), ROTATED);
}

#[test]
#[ignore = "needs a CUDA device"]
fn host_and_device_memory_do_not_mix() {
    let (stream, mut buffer) = counting(12);
    let (cpu, gpu) = (DeviceId::CPU, DeviceId::cuda(0));
    let mut view = View::new(&Rotated, &mut buffer).unwrap();
    assert_eq!(view.pack_into(&mut [0; 12]), Err(Error::DifferentDevices(gpu, cpu)));
    assert_eq!(view.unpack_from(&[0; 12]), Err(Error::DifferentDevices(cpu, gpu)));
    #[cfg(feature = "ndarray")]
    {
        let mut array = ndarray::Array2::<i32>::zeros((4, 3));
        assert_eq!(view.copy_from(&array.as_view().unwrap()), Err(Error::DifferentDevices(cpu, gpu)));
        assert_eq!(array.as_view_mut().unwrap().copy_from(&view), Err(Error::DifferentDevices(gpu, cpu)));
    }
    assert_eq!(stream.clone_dtoh(&buffer).unwrap(), Vec::from_iter(0..12));
}
