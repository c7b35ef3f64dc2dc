use std::collections::HashSet;

use plotters::prelude::*;

use crate::axis::AxisRange;
use crate::error::Result;
use crate::legend::Legend;
use crate::panel::{Mark, Panel, Point};
use crate::style::{Canvas, GRAY, GRID_COLOR, UNITS_PER_PIXEL, fit_text, lighten, make_font};

/// The fraction of a category's width that its bars fill.
const BAR_GROUP_WIDTH: f64 = 0.76;

type PlotArea<'a> = DrawingArea<SVGBackend<'a>, Cartesian2d<AxisRange, AxisRange>>;

pub(crate) fn draw_panel(canvas: &Canvas<'_>, panel: &Panel, legend: &Legend<'_>) -> Result<()> {
    let area = draw_axes(canvas, panel)?;
    let bar_series_count = panel.series.iter().filter(|series| series.mark == Mark::Bars).count();
    let bar_width = BAR_GROUP_WIDTH / bar_series_count as f64;
    let mut bar_start = -BAR_GROUP_WIDTH / 2.0;
    for series in &panel.series {
        let (points, color) = (&series.points, legend.color(&series.name));
        match series.mark {
            Mark::Line | Mark::Reference => {
                let mut points = points.clone();
                points.dedup_by_key(|point| to_pixel(&area, point));
                area.draw(&PathElement::new(
                    points,
                    color.stroke_width(2 * UNITS_PER_PIXEL as u32),
                ))?;
            }
            Mark::Points => {
                // A point on an occupied pixel would enlarge the file without changing the image.
                let mut occupied_pixels = HashSet::new();
                for point in
                    points.iter().filter(|point| occupied_pixels.insert(to_pixel(&area, point)))
                {
                    area.draw(&Circle::new(*point, 5 * UNITS_PER_PIXEL / 2, color.filled()))?;
                }
            }
            Mark::Bars => {
                for &(x, height) in points {
                    let corners = [(x + bar_start, 0.0), (x + bar_start + bar_width, height)];
                    area.draw(&Rectangle::new(corners, color.filled()))?;
                }
                bar_start += bar_width;
            }
            Mark::Region => {
                for &corners in points.as_chunks().0 {
                    area.draw(&Rectangle::new(corners, lighten(color).filled()))?;
                }
            }
        }
    }
    Ok(())
}

/// Draws the titles, grid and labels, and returns the plot area.
fn draw_axes<'a>(canvas: &Canvas<'a>, panel: &Panel) -> Result<PlotArea<'a>> {
    let (x, y) = panel.fit_ranges()?;
    let max_characters = canvas.dim_in_pixel().0 as usize / (6 * UNITS_PER_PIXEL as usize);
    let max_tick_characters = (max_characters * 3 / 4 / panel.x.category_count()).max(3);
    canvas
        .margin(14 * UNITS_PER_PIXEL, 0, 48 * UNITS_PER_PIXEL, 0)
        .titled(&fit_text(&panel.title, max_characters * 3 / 4), make_font(17))?;
    let mut chart = ChartBuilder::on(canvas)
        .margin(10 * UNITS_PER_PIXEL)
        .margin_top(36 * UNITS_PER_PIXEL)
        .margin_right(16 * UNITS_PER_PIXEL)
        .x_label_area_size(40 * UNITS_PER_PIXEL)
        .y_label_area_size(54 * UNITS_PER_PIXEL)
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .x_desc(fit_text(&panel.x.title, max_characters))
        .y_desc(fit_text(&panel.y.title, 40))
        .x_labels(7)
        .y_labels(8)
        .x_label_formatter(&|&value| fit_text(&x.format_label(value), max_tick_characters))
        .y_label_formatter(&|&value| fit_text(&y.format_label(value), max_characters))
        .max_light_lines(0)
        .light_line_style(TRANSPARENT)
        .bold_line_style(GRID_COLOR.stroke_width(UNITS_PER_PIXEL as u32))
        .axis_style(GRAY.stroke_width(UNITS_PER_PIXEL as u32))
        .set_all_tick_mark_size(4 * UNITS_PER_PIXEL)
        .label_style(make_font(14))
        .axis_desc_style(make_font(15))
        .draw()?;
    Ok(chart.plotting_area().clone())
}

fn to_pixel(area: &PlotArea<'_>, point: &Point) -> (i32, i32) {
    let (x, y) = area.map_coordinate(point);
    (x / UNITS_PER_PIXEL, y / UNITS_PER_PIXEL)
}
