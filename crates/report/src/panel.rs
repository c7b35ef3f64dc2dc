use std::ops::Range;

use crate::axis::{Axis, AxisRange};
use crate::error::Result;

/// Decision regions are sampled at this many points along each axis.
const GRID_SIZE: usize = 120;

pub(crate) type Point = (f64, f64);

/// One pair of axes and the series on them, drawn in the order given.
#[derive(Debug, Clone)]
pub struct Panel {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
}

#[derive(Debug, Clone)]
pub(crate) struct Series {
    pub name: String,
    pub mark: Mark,
    /// For regions, two opposite corners of each rectangle.
    pub points: Vec<Point>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Line,
    Reference,
    Points,
    Bars,
    Region,
}

impl Panel {
    /// An empty panel.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, series: Vec::new() }
    }

    /// Adds a line through the points.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with_series(name, Mark::Line, points)
    }

    /// Adds a gray reference line, such as the true function.
    pub fn reference(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with_series(name, Mark::Reference, points)
    }

    /// Adds a dot for each point.
    pub fn points(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.with_series(name, Mark::Points, points)
    }

    /// Adds a bar from 0 for each of the [categories](Axis::categories), beside any earlier bars.
    pub fn bars(self, name: &str, heights: impl IntoIterator<Item = f64>) -> Self {
        self.with_series(name, Mark::Bars, (0..).map(f64::from).zip(heights))
    }

    /// Shades a rectangle by class. `classify` receives a grid of points, and returns the class of
    /// each.
    pub fn regions<L: ToString + Ord, E>(
        mut self,
        x: Range<f64>,
        y: Range<f64>,
        classify: impl FnOnce(&[[f64; 2]]) -> Result<Vec<L>, E>,
    ) -> Result<Self, E> {
        let interpolate = |range: &Range<f64>, step: f64| {
            range.start + (range.end - range.start) * step / GRID_SIZE as f64
        };
        let cell_center = |range, step: usize| interpolate(range, step as f64 + 0.5);
        let grid_point =
            |index| [cell_center(&x, index % GRID_SIZE), cell_center(&y, index / GRID_SIZE)];
        let classes = classify(&(0..GRID_SIZE * GRID_SIZE).map(grid_point).collect::<Vec<_>>())?;

        // Adjacent cells of one class are merged into one rectangle, which keeps the file small.
        let corner = |column: usize, row: usize| {
            (interpolate(&x, column as f64), interpolate(&y, row as f64))
        };
        let mut corners = std::collections::BTreeMap::<&L, Vec<Point>>::new();
        let mut row = 0;
        for band in Vec::from_iter(classes.chunks(GRID_SIZE)).chunk_by(|a, b| a == b) {
            let mut column = 0;
            for run in band[0].chunk_by(L::eq) {
                let opposite = corner(column + run.len(), row + band.len());
                corners.entry(&run[0]).or_default().extend([corner(column, row), opposite]);
                column += run.len();
            }
            row += band.len();
        }
        for (class, corners) in corners {
            self = self.with_series(&class.to_string(), Mark::Region, corners);
        }
        Ok(self)
    }

    /// The axis ranges that contain every series. Regions and the baseline of bars get no margin.
    pub(crate) fn fit_ranges(&self) -> Result<(AxisRange, AxisRange)> {
        let coordinates = |is_region: bool| -> (Vec<f64>, Vec<f64>) {
            let series =
                self.series.iter().filter(|series| (series.mark == Mark::Region) == is_region);
            series.flat_map(|series| series.points.iter().copied()).unzip()
        };
        let ((x, y), (unpadded_x, mut unpadded_y)) = (coordinates(false), coordinates(true));
        unpadded_y
            .extend(self.series.iter().any(|series| series.mark == Mark::Bars).then_some(0.0));
        Ok((self.x.fit_range(&x, &unpadded_x)?, self.y.fit_range(&y, &unpadded_y)?))
    }

    fn with_series(
        mut self,
        name: &str,
        mark: Mark,
        points: impl IntoIterator<Item = Point>,
    ) -> Self {
        let points = points.into_iter().collect();
        self.series.push(Series { name: name.to_owned(), mark, points });
        self
    }
}
