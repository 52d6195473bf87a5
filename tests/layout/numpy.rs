//! Random chains of steps agree with NumPy. `numpy_chains.py` wrote the answers.

use seqpack::{Descriptor, LayoutError, PaddedDescriptor};

use crate::{are_distinct, indices};

fn numbers(text: &str) -> Vec<isize> {
    text.split_whitespace().map_while(|word| word.parse().ok()).collect()
}

/// A step's name, its numbers, and the text after the first of them.
fn read(step: &str) -> (&str, Vec<usize>, &str) {
    let (name, rest) = step.split_once(' ').unwrap_or((step, ""));
    let text = rest.split_once(' ').unwrap_or_default().1;
    (name, numbers(rest).into_iter().map(|number| number as usize).collect(), text)
}

/// Takes a step that both kinds of descriptor have, or else gives `None`.
macro_rules! take {
    ($view:expr, $step:expr) => {{
        let (name, n, text) = read($step);
        match name {
            "permute" => Some($view.permute(&n)),
            "slice" => Some($view.slice(n[0], n[1]..n[2], n[3] as isize)),
            "select" => Some($view.select(n[0], n[1])),
            "flip" => Some($view.flip(n[0])),
            "split" => Some($view.split(n[0], n[1])),
            "merge" => Some($view.merge(n[0]..n[1])),
            "reshape" => Some($view.reshape(&n)),
            "insert" => Some($view.insert(n[0])),
            "broadcast" => Some($view.broadcast(n[0], n[1])),
            "squeeze" => Some($view.squeeze(n[0])),
            "window" => Some($view.window(n[0], n[1], n[2], n[3])),
            "diagonal" => Some($view.diagonal(n[0], n[1])),
            "rearrange" => Some($view.rearrange(text, &[("q", n[0])])),
            _ => None,
        }
    }};
}

/// The view as a plain descriptor, if it has no padding, and as a padded one.
pub type Both = (Option<Descriptor>, PaddedDescriptor);

pub fn apply((plain, padded): Both, step: &str) -> Result<Both, LayoutError> {
    let (name, n, _) = read(step);
    let next = match name {
        "pad" => padded.pad(n[0], n[1], n[2]),
        "pad_to" => padded.pad_to(n[0], n[1]),
        _ => take!(padded, step).unwrap(),
    };
    let plain = plain.and_then(|plain| take!(plain, step));
    if let Some(plain) = plain {
        assert_eq!(plain.map(PaddedDescriptor::from), next, "{step}");
    }
    Ok((plain.transpose()?, next?))
}

#[test]
fn chains_of_steps_agree_with_numpy() {
    let (mut refused, mut placed, mut padded_count) = (0, 0, 0);
    for row in include_str!("numpy_chains.tsv").lines() {
        let fields: Vec<&str> = row.split('\t').collect();
        let steps: Vec<&str> = fields[0].split(';').collect();
        let start = match read(steps[0]) {
            ("row_major", extents, _) => Descriptor::row_major(&extents),
            (_, extents, _) => Descriptor::column_major(&extents),
        };
        let start = start.unwrap();
        let follow =
            |steps: &[&str]| steps.iter().try_fold((Some(start), start.into()), |both, step| apply(both, step));
        if fields[1] == "refused" {
            assert!(follow(&steps[1..steps.len() - 1]).is_ok() && follow(&steps[1..]).is_err(), "{row}");
            refused += 1;
            continue;
        }

        let (plain, padded) = follow(&steps[1..]).unwrap_or_else(|error| panic!("{row}: {error}"));
        let extents: Vec<usize> = numbers(fields[1]).into_iter().map(|extent| extent as usize).collect();
        assert_eq!(padded.extents(), extents, "{row}");
        let expected: Vec<Option<usize>> = numbers(fields[3]).into_iter().map(|value| value.try_into().ok()).collect();
        assert_eq!(indices(&extents).iter().map(|index| padded.address(index)).collect::<Vec<_>>(), expected, "{row}");

        let real = || expected.iter().flatten().copied();
        assert!(
            real().all(|address| address < padded.required_len()) && padded.required_len() <= start.size(),
            "{row}"
        );
        match padded.check_unique() {
            Err(LayoutError::UniquenessUnproven) => assert!(plain.is_none(), "{row}"),
            verdict => assert_eq!(verdict.is_ok(), are_distinct(real()), "{row}"),
        }
        padded_count += usize::from(expected.contains(&None));

        if let (Some(plain), Some((&offset, strides))) = (plain, numbers(fields[2]).split_last()) {
            assert_eq!(plain.offset(), offset as usize, "{row}");
            for axis in (0..plain.rank()).filter(|&axis| plain.extent(axis) > 1) {
                assert_eq!(plain.stride(axis), strides[axis], "{row}");
            }
            placed += 1;
        }
    }
    assert!(refused > 30 && placed > 300 && padded_count > 50, "{refused} {placed} {padded_count}");
}
