//! Reads workloads from tab-separated text.

use std::env;
use std::str::FromStr;

use crate::{Case, View, random};

const REQUIRED_COLUMNS: [&str; 4] = ["name", "element_bytes", "extents", "strides"];
const RANDOM_CASES: usize = 24;

/// The project's own workloads.
pub fn builtin_cases() -> Vec<Case> {
    parse_cases(include_str!("../cases.tsv")).expect("cases.tsv is valid")
}

/// The workloads that a benchmark was asked for: the rows of `CASES=file.tsv`, the random layouts of `SEED=n`, or
/// else the built-in ones. Command-line words keep only the cases whose name or family contains one of them.
pub fn selected_cases() -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    if let Some(path) = env::var_os("CASES") {
        let text = std::fs::read_to_string(&path).map_err(|error| error.to_string());
        cases = text.and_then(|text| parse_cases(&text)).map_err(|error| format!("{}: {error}", path.display()))?;
    }
    if let Some(seed) = env::var_os("SEED") {
        let number = seed.to_string_lossy().trim().parse();
        let seed = number.map_err(|_| format!("SEED is {seed:?}, which is not a whole number"))?;
        cases.extend(random::benchmark_cases(seed, RANDOM_CASES));
    }
    if cases.is_empty() {
        cases = builtin_cases();
    }
    let words = crate::words();
    cases.retain(|case| words.is_empty() || words.iter().any(|w| case.name.contains(w) || case.family.contains(w)));
    if cases.is_empty() { Err(format!("no case's name or family contains any of {words:?}")) } else { Ok(cases) }
}

/// Parses a table with the columns `name`, `element_bytes`, `extents` and `strides`, in any order, and optionally
/// `family`, `offset`, `allocation` and `crc32`. Other columns are ignored.
pub fn parse_cases(text: &str) -> Result<Vec<Case>, String> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(b'\t').has_headers(false).flexible(true).comment(Some(b'#')).trim(csv::Trim::All);
    let mut header: Option<Vec<String>> = None;
    let mut cases = Vec::new();
    for cells in format.from_reader(text.as_bytes()).records() {
        let cells = cells.map_err(|error| error.to_string())?;
        let line = cells.position().map_or(0, csv::Position::line);
        let at_line = |error| format!("line {line}: {error}");
        match &header {
            _ if cells.iter().all(str::is_empty) => {}
            None => header = Some(column_names(&cells).map_err(at_line)?),
            Some(header) => cases.push(Row { header, cells: &cells }.case().map_err(at_line)?),
        }
    }
    if cases.is_empty() { Err("the file has no cases".into()) } else { Ok(cases) }
}

fn column_names(cells: &csv::StringRecord) -> Result<Vec<String>, String> {
    let names: Vec<_> = cells.iter().map(|name| name.to_lowercase().replace([' ', '-'], "_")).collect();
    match REQUIRED_COLUMNS.iter().find(|required| !names.iter().any(|name| name == *required)) {
        Some(missing) => Err(format!("expected a tab-separated header with a column `{missing}`, but found {names:?}")),
        None => Ok(names),
    }
}

struct Row<'a> {
    header: &'a [String],
    cells: &'a csv::StringRecord,
}

impl Row<'_> {
    fn text(&self, column: &str) -> Option<&str> {
        self.cells.get(self.header.iter().position(|name| name == column)?).filter(|cell| !cell.is_empty())
    }

    fn number<N: FromStr>(&self, column: &str) -> Result<Option<N>, String> {
        self.text(column).map(|text| whole_number(column, text)).transpose()
    }

    /// Takes Python's spellings too: `(4, 3)`, `[4, 3]` and `(4,)`.
    fn list<N: FromStr>(&self, column: &str) -> Result<Vec<N>, String> {
        let items = self.text(column).unwrap_or("").trim_matches(['(', ')', '[', ']']);
        items.split_terminator(',').map(|item| whole_number(column, item.trim())).collect()
    }

    fn case(&self) -> Result<Case, String> {
        if let Some(column) = REQUIRED_COLUMNS.iter().find(|column| self.text(column).is_none()) {
            return Err(format!("`{column}` is empty"));
        }
        let element_bytes = self.number("element_bytes")?.filter(|&bytes| bytes > 0).ok_or("`element_bytes` is 0")?;
        let offset = self.number("offset")?.unwrap_or(0);
        let view = View { extents: self.list("extents")?, strides: self.list("strides")?, offset };
        if view.extents.len() != view.strides.len() {
            return Err(format!("{} extents but {} strides", view.extents.len(), view.strides.len()));
        }
        let end = view.bounds().ok_or("the view starts before the allocation or overflows: check `offset`")?.end;
        if end == 0 {
            return Err("an extent is 0, so there is nothing to time".into());
        }
        let shape = self.text("allocation").map_or(Ok(vec![end]), |_| self.list("allocation"))?;
        let allocation = elements("allocation", &shape, element_bytes)?;
        elements("extents", &view.extents, element_bytes)?;
        if end > allocation {
            return Err(format!("the view needs {end} elements, but the allocation has {allocation}"));
        }
        let crc32 = self.text("crc32").map(|text| {
            let digits = text.trim_start_matches("0x");
            u32::from_str_radix(digits, 16).map_err(|_| format!("`crc32` has {text:?}, not up to 8 hexadecimal digits"))
        });
        let [name, family] = ["name", "family"].map(|column| self.text(column).unwrap_or_default().to_owned());
        Ok(Case { name, family, element_bytes, allocation, view, crc32: crc32.transpose()? })
    }
}

fn whole_number<N: FromStr>(column: &str, text: &str) -> Result<N, String> {
    text.parse().map_err(|_| format!("`{column}` has {text:?}, which is not a whole number in range"))
}

fn elements(column: &str, shape: &[usize], element_bytes: usize) -> Result<usize, String> {
    let bytes = shape.iter().try_fold(element_bytes, |bytes, &extent| bytes.checked_mul(extent));
    bytes.map(|bytes| bytes / element_bytes).ok_or(format!("the size of `{column}` overflows"))
}
