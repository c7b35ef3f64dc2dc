use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::Result;
use crate::panel::{Mark, Panel, Series};
use crate::style::{Canvas, GRAY, PALETTE, UNITS_PER_PIXEL, fit_text, make_font};

const LINE_HEIGHT: i32 = 22 * UNITS_PER_PIXEL;
const MAX_NAME_CHARACTERS: usize = 48;
const SWATCH_WIDTH: i32 = 16 * UNITS_PER_PIXEL;

/// The series names in a figure, each with its color, in order of first use.
pub(crate) struct Legend<'a>(Vec<Entry<'a>>);

struct Entry<'a> {
    first_series: &'a Series,
    color: RGBColor,
    position: (i32, i32),
}

impl<'a> Legend<'a> {
    /// Lays out the entries in centered lines of at most `width`.
    pub fn new(panels: &'a [Panel], width: i32) -> Self {
        let mut entries = Vec::<Entry<'_>>::new();
        let mut colors = PALETTE.into_iter().cycle();
        let (mut x, mut y) = (0, LINE_HEIGHT / 2);
        for series in panels.iter().flat_map(|panel| &panel.series) {
            if entries.iter().all(|entry| entry.first_series.name != series.name) {
                if x > 0 && x + estimate_entry_width(series) > width {
                    (x, y) = (0, y + LINE_HEIGHT);
                }
                let color = if series.mark == Mark::Reference { None } else { colors.next() };
                entries.push(Entry {
                    first_series: series,
                    color: color.unwrap_or(GRAY),
                    position: (x, y),
                });
                x += estimate_entry_width(series);
            }
        }
        for line in entries.chunk_by_mut(|a, b| a.position.1 == b.position.1) {
            let free_width = width
                - line.iter().map(|entry| estimate_entry_width(entry.first_series)).sum::<i32>();
            line.iter_mut()
                .for_each(|entry| entry.position.0 += free_width.max(0) / 2 + SWATCH_WIDTH);
        }
        Self(entries)
    }

    pub fn name_count(&self) -> usize {
        self.0.len()
    }

    pub fn height(&self) -> i32 {
        self.0.last().map_or(0, |entry| entry.position.1 + LINE_HEIGHT)
    }

    pub fn color(&self, name: &str) -> RGBColor {
        self.0
            .iter()
            .find(|entry| entry.first_series.name == name)
            .map_or(GRAY, |entry| entry.color)
    }

    pub fn draw(&self, canvas: &Canvas<'_>) -> Result<()> {
        let style = make_font(16).pos(Pos::new(HPos::Left, VPos::Center));
        for &Entry { first_series, color, position: (x, y) } in &self.0 {
            let swatch = |half_height| [(x, y - half_height), (x + SWATCH_WIDTH, y + half_height)];
            match first_series.mark {
                Mark::Points => canvas.draw(&Circle::new(
                    (x + SWATCH_WIDTH / 2, y),
                    4 * UNITS_PER_PIXEL,
                    color.filled(),
                )),
                Mark::Line | Mark::Reference => {
                    canvas.draw(&Rectangle::new(swatch(UNITS_PER_PIXEL), color.filled()))
                }
                Mark::Bars | Mark::Region => {
                    canvas.draw(&Rectangle::new(swatch(5 * UNITS_PER_PIXEL), color.filled()))
                }
            }?;
            canvas.draw_text(
                &fit_text(&first_series.name, MAX_NAME_CHARACTERS),
                &style,
                (x + SWATCH_WIDTH + 6 * UNITS_PER_PIXEL, y),
            )?;
        }
        Ok(())
    }
}

/// The viewer's font is unknown, so each character is assumed to be wide.
fn estimate_entry_width(series: &Series) -> i32 {
    SWATCH_WIDTH
        + (24 + 7 * series.name.chars().take(MAX_NAME_CHARACTERS).count() as i32) * UNITS_PER_PIXEL
}
