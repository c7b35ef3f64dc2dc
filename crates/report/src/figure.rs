use std::path::Path;

use plotters::prelude::*;

use crate::draw;
use crate::error::{Error, Result};
use crate::legend::Legend;
use crate::panel::Panel;
use crate::style::UNITS_PER_PIXEL;

/// In pixels: about the width of a page of text.
const WIDTH: i32 = 900;
/// Narrow enough to be read on a phone.
const TILE_WIDTH: i32 = 440;
const PANEL_HEIGHT: i32 = 320;

/// Panels in a grid, above one legend.
#[derive(Debug, Clone)]
pub struct Figure {
    panels: Vec<Panel>,
    width: i32,
}

impl Figure {
    /// Up to three panels form one row, four form a square, and more form rows of three.
    pub fn new(panels: impl IntoIterator<Item = Panel>) -> Self {
        Self { panels: panels.into_iter().collect(), width: WIDTH }
    }

    /// One small panel, for a page that has several side by side.
    pub(crate) fn from_tile(panel: Panel) -> Self {
        Self { panels: vec![panel], width: TILE_WIDTH }
    }

    /// An `<svg>` element, to save as a file or to embed in a page.
    pub fn to_svg(&self) -> Result<String> {
        let column_count = if self.panels.len() == 4 { 2 } else { self.panels.len().clamp(1, 3) };
        let row_count = self.panels.len().div_ceil(column_count).max(1);
        let legend = Legend::new(&self.panels, self.width * UNITS_PER_PIXEL);
        let grid_height = row_count as i32 * PANEL_HEIGHT * UNITS_PER_PIXEL;
        // A tile's heading already names a single series, so that needs no legend.
        let has_legend = self.width != TILE_WIDTH || legend.name_count() > 1;
        let width = self.width * UNITS_PER_PIXEL;
        let height = grid_height + if has_legend { legend.height() } else { 0 };

        let mut drawing = String::new();
        {
            let backend = SVGBackend::with_string(&mut drawing, (width as u32, height as u32));
            let canvas = backend.into_drawing_area();
            let (grid, footer) = canvas.split_vertically(grid_height);
            for (area, panel) in
                grid.split_evenly((row_count, column_count)).iter().zip(&self.panels)
            {
                draw::draw_panel(area, panel, &legend)?;
            }
            if has_legend {
                legend.draw(&footer)?;
            }
            canvas.present()?;
        }
        // Default attributes are half of each point's bytes. Quotes in text are escaped, so text
        // cannot match.
        let drawing = drawing.replace(r#" opacity="1""#, "");
        let drawing = drawing.replace(r#" stroke="none" stroke-width="1""#, "");
        Ok(format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" class="bagstack-figure" width="{}" height="{}" viewBox="0 0 {width} {height}" stroke-linejoin="round">
<style>.bagstack-figure svg rect {{ shape-rendering: crispEdges }}</style>
<rect width="{width}" height="{height}" rx="{}" fill="white"/>
{drawing}</svg>
"#,
            self.width,
            height / UNITS_PER_PIXEL,
            6 * UNITS_PER_PIXEL,
        ))
    }

    /// Writes an SVG file, and creates its directory if necessary.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (path, svg) = (path.as_ref(), self.to_svg()?);
        let directory_result = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let write_result = directory_result.and_then(|()| std::fs::write(path, svg));
        write_result.map_err(|error| Error::File { path: path.to_owned(), error })
    }
}
