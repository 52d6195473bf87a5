//! Draws a layout as a grid of its addresses, in text or SVG.

use core::fmt::{self, Display, Formatter};

use super::format_tuple;
use crate::error::LayoutError;
use crate::layout::{DescriptorRef, MAX_RANK};

const MAX_CELLS: usize = 1 << 16;

/// The last axis is horizontal and the one before it vertical. Each index of the other axes has its own panel.
pub(super) struct Picture<'a> {
    view: DescriptorRef<'a>,
    extents: &'a [usize],
    panels: usize,
    rows: usize,
    columns: usize,
    digits: usize,
}

impl<'a> Picture<'a> {
    pub fn new(view: DescriptorRef<'a>) -> Result<Self, LayoutError> {
        let (extents, size) = (view.extents(), view.size());
        if size > MAX_CELLS {
            return Err(LayoutError::TooLargeToDraw { size, limit: MAX_CELLS });
        }
        let (rows, columns) = match *extents {
            _ if size == 0 => (1, 1),
            [] => (1, 1),
            [columns] => (1, columns),
            [.., rows, columns] => (rows, columns),
        };
        let digits = view.bounding_view().required_len().saturating_sub(1).max(1).ilog10() as usize + 1;
        Ok(Self { view, extents, panels: size / rows / columns, rows, columns, digits })
    }

    fn get_index(&self, panel: usize, row: usize, column: usize) -> [usize; MAX_RANK] {
        let mut position = (panel * self.rows + row) * self.columns + column;
        let mut index = [0; MAX_RANK];
        for (axis, extent) in self.extents.iter().enumerate().rev() {
            (index[axis], position) = (position % extent, position / extent);
        }
        index
    }

    /// `None` for padding.
    fn get_address(&self, panel: usize, row: usize, column: usize) -> Option<usize> {
        let index = &self.get_index(panel, row, column)[..self.extents.len()];
        match self.view {
            DescriptorRef::Strided(view) => view.address(index),
            DescriptorRef::Padded(view) => view.address(index),
        }
    }

    fn has_captions(&self) -> bool {
        self.extents.len() > 2
    }

    fn format_caption(&self, panel: usize) -> impl Display {
        let (index, len) = (self.get_index(panel, 0, 0), self.extents.len() - 2);
        fmt::from_fn(move |f| format_tuple(&index[..len]).fmt(f))
    }

    pub fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for panel in 0..self.panels {
            if self.has_captions() {
                writeln!(f, "{}{}", if panel > 0 { "\n" } else { "" }, self.format_caption(panel))?;
            }
            for row in 0..self.rows {
                for column in 0..self.columns {
                    let width = self.digits + usize::from(column > 0);
                    match self.get_address(panel, row, column) {
                        Some(address) => write!(f, "{address:width$}")?,
                        None => write!(f, "{:>width$}", ".")?,
                    }
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }

    pub fn write_svg(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const HEIGHT: usize = 28;
        const GAP: usize = 12;
        let (bounds, width) = (self.view.bounding_view(), HEIGHT.max(12 + 8 * self.digits));
        let top = if self.has_captions() { 20 } else { 0 };
        let (panel_width, panel_height) = (self.columns * width + GAP, top + self.rows * HEIGHT + GAP);
        // The third axis from the end arranges the panels horizontally.
        let panels_per_row = self.extents.iter().rev().nth(2).map_or(1, |&extent| extent.min(self.panels).max(1));
        let (right, bottom) = (GAP + panels_per_row * panel_width, GAP + self.panels / panels_per_row * panel_height);

        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom}" "#)?;
        writeln!(f, r#"viewBox="0 0 {right} {bottom}" font-family="monospace" font-size="13" text-anchor="middle">"#)?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        for panel in 0..self.panels {
            let (left, top) =
                (GAP + panel % panels_per_row * panel_width, GAP + panel / panels_per_row * panel_height + top);
            if self.has_captions() {
                let (x, y) = (left + self.columns * width / 2, top - 7);
                writeln!(f, r#"<text x="{x}" y="{y}">{}</text>"#, self.format_caption(panel))?;
            }
            for (row, column) in (0..self.rows).flat_map(|row| (0..self.columns).map(move |column| (row, column))) {
                let (x, y) = (left + column * width, top + row * HEIGHT);
                write!(f, r#"<rect x="{x}" y="{y}" width="{width}" height="{HEIGHT}" stroke="gray" "#)?;
                let Some(address) = self.get_address(panel, row, column) else {
                    writeln!(f, r#"fill="none"/>"#)?;
                    continue;
                };
                // Higher addresses are darker.
                let shade = (address - bounds.lowest_address()) as u128 * 64 / bounds.span() as u128;
                let [red, green] = [232 - 2 * shade, 242 - shade];
                let (x, y) = (x + width / 2, y + HEIGHT / 2 + 5);
                writeln!(f, r#"fill="rgb({red},{green},255)"/><text x="{x}" y="{y}">{address}</text>"#)?;
            }
        }
        writeln!(f, "</svg>")
    }
}
