//! Decoding the attributes of managed memory. The mock aborts on an attribute that a case does not set.

use std::collections::HashSet;

use seqpack::error::ManagedError;
use seqpack::managed::{Attribute, Attributes, LocationType, RangeQuery};
use seqpack::{DeviceId, Error};

use crate::mock::{open_context, run_cases, run_with_settings};

fn run_query<A: Attributes>(attribute: A) -> Result<A::Answer, Error> {
    RangeQuery { attribute, address: 4096, bytes: 64 }.run(&open_context(0))
}

#[test]
fn device_sentinels_decode_to_none() {
    let cases = [("RANGE_2=-2", None), ("RANGE_2=-1", Some(DeviceId::CPU)), ("RANGE_2=1", Some(DeviceId::cuda(1)))];
    run_cases(&cases, |case| case.0, |case| assert_eq!(run_query(Attribute::PREFERRED_LOCATION), Ok(case.1)));
}

#[test]
fn accessing_devices_are_sorted() {
    run_with_settings(&["RANGE_3=1,-1,-2"], || {
        assert_eq!(run_query(Attribute::ACCESSED_BY), Ok(vec![DeviceId::CPU, DeviceId::cuda(1)]));
    });
}

#[test]
fn location_id_depends_on_location_type() {
    let cases = [
        ("RANGE_5=0 RANGE_6=0", None),
        ("RANGE_5=1 RANGE_6=1", Some(1)),
        ("RANGE_5=2 RANGE_6=0", None),
        ("RANGE_5=2 RANGE_6=-1", None),
        ("RANGE_5=3 RANGE_6=0", Some(0)),
    ];
    run_cases(&cases, |case| case.0, |case| assert_eq!(run_query(Attribute::PREFERRED_LOCATION_ID), Ok(case.1)));
}

#[test]
fn tuple_decodes_values_in_order() {
    run_with_settings(&["RANGE_7=1 RANGE_8=4 RANGE_1=1 RANGE_5=2"], || {
        let tuple = (Attribute::LAST_PREFETCH_LOCATION_ID, Attribute::READ_MOSTLY, Attribute::PREFERRED_LOCATION_TYPE);
        assert_eq!(run_query(tuple), Ok((Some(4), true, Some(LocationType::Host))));
    });
}

#[test]
fn location_type_requires_cuda_12_2() {
    run_with_settings(&["DRIVER_VERSION=12010 NVRTC_VERSION=12010"], || {
        let error = run_query(Attribute::PREFERRED_LOCATION_TYPE).unwrap_err();
        assert_eq!(error, ManagedError::OldDriver { needed: 12020, found: 12010 }.into());
        assert!(error.to_string().ends_with("for CUDA 12.2, but this one is for 12.1"), "{error}");
    });
}

#[test]
fn queries_are_equal_when_all_three_fields_are() {
    let query = RangeQuery { attribute: Attribute::PREFERRED_LOCATION, address: 4096, bytes: 64 };
    let others = [
        RangeQuery { attribute: Attribute::LAST_PREFETCH_LOCATION, ..query },
        RangeQuery { address: 8192, ..query },
        RangeQuery { bytes: 65, ..query },
    ];
    assert_eq!(others.into_iter().chain([query, query]).collect::<HashSet<_>>().len(), 4);
    assert_eq!(format!("{:?}", others[0].attribute), "LAST_PREFETCH_LOCATION");
}
