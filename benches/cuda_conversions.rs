//! Checks the workloads that pad or convert on a GPU, and times their kernels beside the baseline, with a cold L2
//! cache.
//!
//! `TSV=file` saves the timings. Words on the command line choose workloads by name.

use std::error::Error;

use seqpack::{Device, DeviceId};
use seqpack_testkit::conversions::Number;
use seqpack_testkit::conversions::workloads::{self, Call, FORMS, Workload};
use seqpack_testkit::gpu::{GpuFixture, typed, typed_mut};
use seqpack_testkit::{Report, crc32};

fn measure<S: Number, D: Number>(
    fixture: &GpuFixture,
    report: &mut Report,
    (workload, call): (Workload, impl Call<S, D>),
) -> Result<(), Box<dyn Error>> {
    if !workload.is_selected() {
        return Ok(());
    }
    let case = &workload.case;
    let src = fixture.stream.clone_htod(bytemuck::cast_slice::<S, u8>(&workload.source()))?;
    let (src, mut dst) = (typed::<S>(&src), fixture.allocate_filled_bytes(case.packed_bytes(), 0));
    for (form, name) in FORMS.iter().enumerate() {
        fixture.fill(&mut dst, 0);
        call.run(form, &src, &mut typed_mut(&mut dst))?;
        if Some(crc32(&fixture.stream.clone_dtoh(&dst)?)) != case.crc32 {
            return Err(format!("{}: the {name} result does not have NumPy's CRC", case.name).into());
        }
    }
    let times = fixture.time(FORMS.len(), |form| call.run(form, &src, &mut typed_mut(&mut dst)).unwrap())?;
    report.add(
        case,
        "pack",
        fixture.time_baseline(workload.baseline_bytes)?,
        &Vec::from_iter(FORMS.into_iter().zip(times)),
    );
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let Device::Cuda(context) = Device::open(DeviceId::cuda(0))? else { unreachable!("the ID is of a CUDA device") };
    println!("{}", context.name()?);
    let (fixture, report) = (&GpuFixture::new(&context), &mut Report::default());
    let outcomes = [
        measure(fixture, report, workloads::frames()),
        measure(fixture, report, workloads::nchw32c()),
        measure(fixture, report, workloads::panels()),
        measure(fixture, report, workloads::im2col()),
        measure(fixture, report, workloads::halo26()),
    ];
    report.finish()?;
    outcomes.into_iter().collect()
}
