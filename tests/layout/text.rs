//! Layouts as text, pictures and CUDA C.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use seqpack::{Descriptor, LayoutError, PaddedDescriptor};

use crate::{indices, parse};

#[test]
fn text_as_people_type_it() {
    let rotated = Descriptor::new(&[4, 3], &[-1, 4], 3).unwrap();
    for text in ["(4,3):(-1,4)+3", " (4, 3) : (-1, +4) + 3\r\n", "(4,3,):(-1,4,)+3", "(04,3):(-1,4)+0_3"] {
        assert_eq!(text.parse(), Ok(rotated), "{text}");
    }
    assert_eq!(["(2,3)", "(5,)+1", "()"].map(|text| parse(text).to_string()), ["(2,3):(3,1)", "(5):(1)+1", "():()"]);
}

#[test]
fn bad_text_names_its_cause() {
    for (text, message) in [
        ("", "expected `(` at byte 0, but found the end"),
        ("(4 3)", "expected `,` or `)` at byte 3, but found `3`"),
        ("(-4)", "expected an extent at byte 1, but found `-`"),
        ("(4):(\u{2212}1)+3", "expected a stride at byte 5, but found U+2212"),
        ("(4,\u{a0}3)", "expected an extent at byte 3, but found U+00A0"),
        ("(4):(1)-3", "expected `+` or the end at byte 7, but found `-`"),
        ("(4,3):(1)", "the layout has rank 2, but the number of strides is 1"),
        ("(4):(-1)", "the view reaches address -3, below zero: increase its offset by 3"),
        ("(9223372036854775808)", "overflow: an extent is beyond the limit of 9223372036854775807"),
    ] {
        assert_eq!(text.parse::<Descriptor>().unwrap_err().to_string(), message);
    }
}

#[test]
fn grids() -> Result<(), LayoutError> {
    assert_eq!(parse("(2,3):(-1,4)+3").grid()?.to_string(), " 3  7 11\n 2  6 10\n");
    assert_eq!(parse("(2,1,2)").pad(2, 1, 0)?.grid()?.to_string(), "(0)\n. 0 1\n\n(1)\n. 2 3\n");
    assert_eq!(parse("()+5").grid()?.to_string(), "5\n");
    let empty = parse("(9000000000,0,9000000000)");
    assert_eq!((empty.grid()?.to_string().len(), empty.svg()?.to_string().lines().count()), (0, 3));
    assert!(matches!(parse("(65537)").svg(), Err(LayoutError::TooLargeToDraw { size: 65_537, limit: 65_536 })));
    Ok(())
}

/// `PICTURES=overwrite cargo test --test layout pictures` draws them again.
#[test]
fn the_manual_shows_current_pictures() -> Result<(), Box<dyn std::error::Error>> {
    for (name, svg) in [
        ("rotated", parse("(4,3):(-1,4)+3").svg()?.to_string()),
        ("tiles", parse("(4,6)").rearrange("(h p) (w q) -> h w p q", &[("p", 2), ("q", 2)])?.svg()?.to_string()),
        ("windows", parse("(5)").pad(0, 1, 1)?.window(0, 3, 1, 1)?.svg()?.to_string()),
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("docs/layouts/{name}.svg"));
        if std::env::var_os("PICTURES").is_some_and(|value| value == "overwrite") {
            std::fs::write(&path, &svg)?;
        }
        assert!(std::fs::read_to_string(path)?.lines().eq(svg.lines()), "{name}");
    }
    Ok(())
}

#[test]
fn cuda_source_gives_the_same_addresses_when_compiled() -> Result<(), Box<dyn std::error::Error>> {
    let views: [PaddedDescriptor; 5] = [
        parse("(4,3):(-1,4)+3").into(),
        parse("()+5").into(),
        parse("(3,1,2):(2147483648,7,-1)+1").into(),
        parse("(2,0)").into(),
        parse("(3,4)").pad(0, 2, 1)?.pad_to(1, 3)?.window(0, 3, 2, 1)?.flip(1)?,
    ];
    let mut source = String::from("#define __host__\n#define __device__\nextern \"C\" int printf(const char*, ...);\n");
    let (mut calls, mut expected) = (String::new(), String::new());
    for (number, view) in views.iter().enumerate() {
        write!(source, "{}", view.cuda_source(&format!("view{number}"))?)?;
        for (position, index) in indices(view.extents()).iter().enumerate() {
            let arguments = format!("{index:?}").replace(['[', ']'], "");
            writeln!(calls, r#"printf("%lld %lld ", view{number}({arguments}), view{number}_packed({position}));"#)?;
            write!(expected, "{0} {0} ", view.address(index).map_or(-1, |address| address as i64))?;
        }
    }
    write!(source, "{}", parse("(65537,65537):(1,65537)").cuda_source("huge")?)?;
    write!(source, r#"int main() {{ {calls} printf("%lld", huge_packed(4295098367ULL)); }}"#)?;
    expected += "4295032831";

    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("addresses");
    std::fs::write(program.with_extension("cpp"), source)?;
    assert!(Command::new("c++").arg(program.with_extension("cpp")).arg("-o").arg(&program).status()?.success());
    assert_eq!(String::from_utf8(Command::new(program).output()?.stdout)?, expected);
    Ok(())
}

#[test]
fn only_an_identifier_reaches_cuda_source() {
    for name in ["", "9lives", "f(){}; int g", "a b", " a", "é", "a\n"] {
        assert!(matches!(parse("(2)").cuda_source(name), Err(LayoutError::Syntax { .. })), "{name:?}");
    }
}
