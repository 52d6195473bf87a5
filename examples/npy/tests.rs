//! Runs the command on files that NumPy wrote.

use tempfile::TempDir;

use super::*;

struct Fixture {
    name: &'static str,
    axes: &'static str,
    input: Vec<u8>,
    expected: Vec<u8>,
}

fn fixtures() -> impl Iterator<Item = Fixture> {
    let bytes =
        |hex: &str| (0..hex.len()).step_by(2).map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap()).collect();
    include_str!("fixtures.tsv").lines().map(move |line| {
        let [name, axes, input, expected] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        Fixture { name, axes, input: bytes(input), expected: bytes(expected) }
    })
}

/// Of shape (2, 3, 5, 4), permuted by 0,2,3,1.
fn images() -> Fixture {
    fixtures().find(|fixture| fixture.name == "images C").unwrap()
}

/// A file with this header text, unpadded, in format version 2.0.
fn create_file(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x02\0", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn format_header(descr: &str, shape: &str) -> String {
    format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}")
}

/// Runs the command in a new folder that holds `in.npy` and an old `out.npy`.
fn command(input: &[u8], words: &[&str]) -> (TempDir, Result) {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.npy"), input).unwrap();
    fs::write(folder.path().join("out.npy"), "old").unwrap();
    let argument = |word: &&str| if word.ends_with(".npy") { folder.path().join(word).into() } else { word.into() };
    let result = run(words.iter().map(argument).collect());
    (folder, result)
}

fn check(fixture: &Fixture, words: &[&str], output: &str) {
    let (folder, result) = command(&fixture.input, words);
    result.unwrap_or_else(|error| panic!("{} with {words:?}: {error}", fixture.name));
    let written = fs::read(folder.path().join(output)).unwrap();
    assert_eq!(
        written.escape_ascii().to_string(),
        fixture.expected.escape_ascii().to_string(),
        "{} with {words:?}",
        fixture.name
    );
}

fn check_every_fixture(device: &str) {
    assert_eq!(fixtures().count(), 105);
    for fixture in fixtures() {
        check(&fixture, &["in.npy", "new.npy", "--axes", fixture.axes, "--device", device], "new.npy");
    }
}

#[test]
fn agrees_with_numpy_on_every_dtype_and_order() {
    check_every_fixture("cpu");
}

#[test]
#[ignore = "needs a CUDA device"]
fn agrees_with_numpy_on_cuda() {
    check_every_fixture("cuda:0");
}

#[test]
fn takes_axes_as_people_type_them() {
    let forms: [&[&str]; 9] = [
        &["--axes", "0,2,3,1"],
        &["--axes=0,2,3,1"],
        &["--axes", " 0, 2,\u{a0}3 , 1, "],
        &["--axes", "0,", "2,", "3,", "1"],
        &["--axes", "0", "-2", "-1", "1"],
        &["--axes", "(0, 2, 3, 1)"],
        &["--axes", "[0,", "2,", "3,", "1]"],
        &["--axes", "-4,-2,-1,-3"],
        &["--axes", "0,2,3,1", "--device", " CPU "],
    ];
    for form in forms {
        check(&images(), &[&["in.npy", "out.npy"], form].concat(), "out.npy");
        check(&images(), &[form, &["in.npy", "out.npy"]].concat(), "out.npy");
    }
}

#[test]
fn reverses_the_axes_by_default() {
    check(&fixtures().find(|fixture| fixture.name == "dates C").unwrap(), &["in.npy", "out.npy"], "out.npy");
}

/// Transposes a generated matrix, checks the output's header text and data, and returns its major format version.
fn check_transpose(descr: &str, item_size: usize, row_count: usize, column_count: usize) -> u8 {
    let data = seqpack_testkit::filled::<u8>(row_count * column_count * item_size);
    let input = create_file(&format_header(descr, &format!("({row_count}, {column_count})")), &data);
    let (directory, result) = command(&input, &["in.npy", "out.npy"]);
    result.unwrap();
    let output = fs::read(directory.path().join("out.npy")).unwrap();
    let (header, output_data) = output.split_at(output.len() - data.len());
    let text = &header[if header[6] == 1 { 10 } else { 12 }..];
    assert_eq!(text.trim_ascii_end(), format_header(descr, &format!("({column_count}, {row_count})")).as_bytes());
    assert_eq!((header.len() % 64, &header[8..10]), (0, &text.len().to_le_bytes()[..2]));
    for (index, item) in output_data.chunks(item_size).enumerate() {
        let source_index = index % row_count * column_count + index / row_count;
        assert_eq!(item, &data[source_index * item_size..][..item_size]);
    }
    header[6]
}

#[test]
fn arrays_of_one_byte_or_several_slabs() {
    check_transpose("'|u1'", 1, 1, 1);
    check_transpose("'|u1'", 1, SLAB_BYTES / 300, 700);
}

#[test]
fn header_over_64_kib_uses_version_2() {
    for (field_count, expected_version) in [(3000, 1), (4000, 2)] {
        let fields: Vec<_> = (0..field_count).map(|index| format!("('f{index}', '<u2')")).collect();
        assert_eq!(check_transpose(&format!("[{}]", fields.join(", ")), 2 * field_count, 2, 3), expected_version);
    }
}

fn nest_dtype(depth: usize) -> String {
    format!("{}'<u2'{}", "[('a', ".repeat(depth), ")]".repeat(depth))
}

#[test]
fn accepts_dtypes_nested_to_the_python_limit() {
    check_transpose(&nest_dtype(99), 2, 2, 3);
}

#[test]
fn accepts_header_formatting_of_other_writers() {
    let data = &images().input[128..];
    for header in [
        r#"{"shape":(2,3,5,4),"fortran_order":False,"descr":'|u1'}"#,
        "{ 'descr' : '|u1' ,\r\n\t'fortran_order' : False , 'shape' : ( 2 , 3 , 5 , 4 , ) , }\n",
    ] {
        let fixture = Fixture { input: create_file(header, data), ..images() };
        check(&fixture, &["in.npy", "out.npy", "--axes", fixture.axes], "out.npy");
    }
}

#[test]
fn can_replace_its_input() {
    check(&images(), &["in.npy", "in.npy", "--axes", "0,2,3,1"], "in.npy");
}

/// Checks that the command fails with `message`, and leaves the directory unchanged.
fn assert_rejected(input: &[u8], arguments: &[&str], message: &str) {
    let (directory, result) = command(input, arguments);
    let error = result.expect_err(message).to_string();
    assert!(error.contains(message), "{error:?} lacks {message:?}");
    assert_eq!(fs::read(directory.path().join("out.npy")).unwrap(), b"old");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 2);
}

#[test]
fn names_each_mistake_and_writes_nothing() {
    let good = images().input;
    for (option, value, message) in [
        ("--axes", "0,1,2", "--axes lists 3 axes, but the array has 4"),
        ("--axes", "0,1,2,4", "axis 4 is out of range for an array of 4 axes"),
        ("--axes", "0,1,2,-5", "axis -5 is out of range"),
        ("--axes", "0,1,3,-1", "--axes lists axis 3 twice"),
        ("--axes", "n,h,w,c", "`n` in --axes is not an axis number"),
        ("--axis", "0,2,3,1", "unexpected option `--axis`"),
        ("--device", "gpu", "unknown device type"),
        ("--device", "cuda:4000", "cannot open cuda:4000"),
    ] {
        assert_rejected(&good, &["in.npy", "out.npy", option, value], message);
    }
    assert_rejected(&good, &["in.npy"], "expected an input and an output file");
    assert_rejected(&good, &["absent.npy", "out.npy"], "cannot read");
    assert_rejected(&good, &["in.npy", "absent/out.npy"], "cannot write");
}

#[test]
fn rejects_truncated_and_foreign_files() {
    let (valid, paths) = (images().input, ["in.npy", "out.npy"]);
    for (input, message) in [
        (&b""[..], "it is empty"),
        (b"PK\x03\x04", "it is a zip archive, such as .npz"),
        (b"1,2,3\n4,5,6\n", r#"it is not a .npy file: it starts with "1,2,3\n""#),
        (b"\x93NUMPY\x04\0", "its format version is 4.0"),
        (&valid[..7], "truncated: its format version has 1 of 2 bytes"),
        (&valid[..9], "truncated: its header length has 1 of 2 bytes"),
        (&valid[..50], "truncated: its header has 40 of 118 bytes"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "truncated: its header has 1 of 4294967295 bytes"),
        (&valid[..valid.len() - 1], "describes 120 bytes of data, but 119 follow"),
        (&[&valid[..], b"!"].concat(), "describes 120 bytes of data, but 121 follow"),
    ] {
        assert_rejected(input, &paths, message);
    }
}

#[test]
fn rejects_invalid_headers() {
    let huge_field = format!("('a', '|V{}')", u64::MAX);
    for (header, message) in [
        (format_header("'|O'", "(2,)"), "pickled Python objects (dtype '|O')"),
        (format_header("[('a', '<f4'), ('b', [('c', '|O8', (2,))])]", "(2,)"), "pickled Python objects"),
        (format_header("'float32'", "(2,)"), "unsupported description 'float32'"),
        (format_header("[('a',)]", "(2,)"), "unsupported description ('a',)"),
        (format_header(&format!("[{huge_field}, {huge_field}]"), "()"), "the size of its dtype overflows"),
        (format_header(&nest_dtype(100_000), "()"), "nests more than 200 brackets"),
        (format_header("'<f4'", "(2, -1)"), "its shape (2, -1) is not a tuple of unsigned"),
        (format_header("'<f4'", "(4294967296, 4294967296)"), "with 4-byte items overflows"),
        (format_header("'<f4'", "(2 3)"), "syntax error at byte 53"),
        (format_header("'<f4'", "()").replace("False", "0"), "its 'fortran_order' is 0"),
        ("{'descr': '<f4', 'shape': ()}".into(), "no 'fortran_order' key"),
        ("[]".into(), "not a dictionary"),
    ] {
        assert_rejected(&create_file(&header, &[]), &["in.npy", "out.npy"], message);
    }
}
