//! Naming, listing and opening devices.

use std::collections::HashSet;

use seqpack::DeviceType::{Cpu, Cuda, Metal, Rocm};
use seqpack::error::ParseDeviceError::*;
use seqpack::{AnyBuffer, DeviceId};

#[test]
fn ids_are_ordered_by_type_and_then_index() {
    const ASCENDING: [DeviceId; 6] = [
        DeviceId::CPU,
        DeviceId::new(Cpu, 7),
        DeviceId::cuda(2),
        DeviceId::cuda(10),
        DeviceId::new(Metal, 1),
        DeviceId::new(Rocm, 0),
    ];
    assert!(ASCENDING.is_sorted_by(|a, b| a < b));
    assert_eq!(ASCENDING.iter().chain(&ASCENDING).collect::<HashSet<_>>().len(), 6);
    assert_eq!(DeviceId::default(), DeviceId::new(Cuda, 0));
    assert_eq!((ASCENDING[4].device_type(), ASCENDING[4].index()), (Metal, 1));
}

#[test]
fn ids_parse_as_people_type_them() {
    for (text, printed) in [
        ("cpu", "cpu:0"),
        ("Cuda", "cuda:0"),
        ("CUDA:1", "cuda:1"),
        (" metal:2\r\n", "metal:2"),
        ("\tROCm : 3", "rocm:3"),
        ("\u{a0}cuda:007", "cuda:7"),
        ("cuda:4294967295", "cuda:4294967295"),
    ] {
        assert_eq!(text.parse::<DeviceId>().map(|id| id.to_string()).as_deref(), Ok(printed), "{text:?}");
    }
}

#[test]
fn mistakes_name_their_cause() {
    for (text, error, words) in [
        ("cuda:", MissingIndex, "missing"),
        ("cuda:-1", NegativeIndex, "negative"),
        ("cuda:1abc", IndexNotDecimal, "decimal"),
        ("cuda:0x10", IndexNotDecimal, "decimal"),
        ("cuda:1.0", IndexNotDecimal, "decimal"),
        ("cuda:0,1", IndexNotDecimal, "decimal"),
        ("cuda:+1", IndexNotDecimal, "decimal"),
        ("cuda:-x", IndexNotDecimal, "decimal"),
        ("cuda:99999999999x", IndexNotDecimal, "decimal"),
        ("cuda:1:2", ExtraColon, "colon"),
        ("cuda:4294967296", IndexTooLarge, "4294967295"),
        ("gpu:0", UnknownType, "cpu, cuda, metal or rocm"),
        ("cuda0", UnknownType, "cuda:1"),
        ("", UnknownType, "unknown"),
    ] {
        assert_eq!(text.parse::<DeviceId>(), Err(error), "{text:?}");
        assert!(error.to_string().contains(words), "{error}");
    }
    for (text, code) in [("\u{feff}cuda:1", "U+FEFF"), ("cuda\u{ff1a}1", "U+FF1A"), ("cuda:1\0", "U+0000")] {
        let message = text.parse::<DeviceId>().unwrap_err().to_string();
        assert_eq!(message, format!("a device's name is printable ASCII, but this has {code}"));
    }
}

#[test]
fn any_text_is_refused_or_parses_to_an_id_that_prints_back() {
    let pieces = ["cpu", "CUDA", "metal", "rocm", ":", ":", " ", "-", "+", "0", "7", "4294967295", "x", "é", "\0", "٣"];
    let mut rng = fastrand::Rng::with_seed(7);
    let texts = (0..100_000).map(|_| (0..rng.usize(..6)).map(|_| pieces[rng.usize(..pieces.len())]).collect());
    let ids: Vec<DeviceId> = texts.filter_map(|text: String| text.parse().ok()).collect();
    assert!(ids.len() > 1000);
    for id in ids {
        assert_eq!(id.to_string().parse(), Ok(id));
    }
}

#[test]
fn host_buffers_are_on_the_cpu() {
    assert_eq!([0u8; 3].device(), DeviceId::CPU);
}

#[cfg(feature = "serde")]
#[test]
fn ids_are_saved_as_text() {
    assert_eq!(serde_json::to_string(&DeviceId::cuda(1)).unwrap(), r#""cuda:1""#);
    let read = |json: &str| serde_json::from_reader::<_, DeviceId>(json.as_bytes()).map_err(|error| error.to_string());
    assert_eq!(read(r#"" ROCm:2""#), Ok(DeviceId::new(Rocm, 2)));
    assert!(read(r#""cuda:-1""#).unwrap_err().contains(r#""cuda:-1": a device index cannot be negative"#));
    assert!(read("0").unwrap_err().contains("expected a device such as"));
}

#[cfg(feature = "std")]
#[test]
fn opening_an_absent_device_says_why_and_lists_the_others() {
    use seqpack::Device;

    let present = Device::list();
    assert!(present[0] == DeviceId::CPU && present.is_sorted());
    assert_eq!(Device::open(DeviceId::CPU).unwrap().id(), DeviceId::CPU);
    let cuda_cause = if cfg!(feature = "cuda") { "driver" } else { "`cuda` feature" };
    for (name, cause) in
        [("metal:0", "cpu and cuda"), ("rocm:1", "cpu and cuda"), ("cpu:1", "one device"), ("cuda:99", cuda_cause)]
    {
        let message = Device::open(name.parse().unwrap()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("cannot open {name}: ")) && message.contains(cause), "{message}");
        let (_, listed) = message.split_once("devices present").unwrap();
        assert!(present.iter().all(|id| listed.contains(&id.to_string())), "{message}");
    }
}
