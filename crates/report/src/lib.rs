//! Small SVG plots: lines, points, bars and decision regions, in one or several panels. A [`Page`]
//! puts them in HTML, among text and tables.
//!
//! ```
//! use report::{Axis, Figure, Panel};
//!
//! let errors = [(1.0, 0.31), (10.0, 0.18), (100.0, 0.15)];
//! let panel = Panel::new("Error by size", Axis::log("trees"), Axis::linear("error"))
//!     .line("forest", errors)
//!     .points("forest", errors);
//! assert!(Figure::new([panel]).to_svg()?.starts_with("<svg"));
//! # Ok::<(), report::Error>(())
//! ```
//!
//! A series' color is determined by its name, so the panels of a figure share one legend. A figure
//! has its own white background, and looks the same on light and dark pages.

mod axis;
mod draw;
mod error;
mod figure;
mod legend;
mod page;
mod panel;
mod style;

pub use axis::Axis;
pub use error::{Error, Result};
pub use figure::Figure;
pub use page::Page;
pub use panel::Panel;
