use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::error::Result;
use crate::figure::Figure;
use crate::panel::Panel;

/// A self-contained HTML page. It needs no network, runs no script, and escapes all text.
///
/// ```
/// let mut page = report::Page::new("Sales");
/// page.heading("By shop").table(["shop", "units"], [["<north>".into(), "7".into()]]);
/// assert!(page.to_html().contains("<td>&lt;north&gt;</td>"));
/// ```
#[derive(Debug, Clone)]
pub struct Page {
    title: String,
    blocks: Vec<Markup>,
}

impl Page {
    /// A page with nothing but its title.
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), blocks: Vec::new() }
    }

    /// Starts a section.
    pub fn heading(&mut self, heading: &str) -> &mut Self {
        self.append(html! { h2 { (heading) } })
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.append(html! { p { (text) } })
    }

    /// Adds a table. One that is too wide for the screen scrolls.
    pub fn table<const N: usize>(
        &mut self,
        titles: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> &mut Self {
        self.append(html! { div.scroll { table {
            tr { @for title in titles { th { (title) } } }
            @for row in rows { tr { @for cell in row { td { (cell) } } } }
        } } })
    }

    /// Adds a bar for each name, with its length and a label. A negative length gives no bar.
    pub fn bars(&mut self, bars: impl IntoIterator<Item = (String, f64, String)>) -> &mut Self {
        let bars = Vec::from_iter(bars);
        let max_length = bars.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
        self.append(html! { div.bars { @for (name, length, label) in bars {
            fit_range { (name) }
            div { div style=(format!("width:{:.1}%", (100.0 * length / max_length).max(0.0))) {} }
            fit_range { (label) }
        } } })
    }

    /// Adds a square matrix of counts, with a row and a column for each name. A cell is shaded by
    /// its fraction of the row total.
    pub fn matrix(&mut self, names: &[String], counts: &[Vec<usize>]) -> &mut Self {
        self.append(html! { div.scroll { table.matrix {
            tr { th {} @for name in names { th { (name) } } }
            @for (name, row) in names.iter().zip(counts) {
                @let total = row.iter().sum::<usize>().max(1) as f64;
                tr { th { (name) } @for &count in row {
                    td style=(format!("background:rgb(0 114 178/{:.2})", 0.5 * count as f64 / total)) { (count) }
                } }
            }
        } } })
    }

    /// Adds plots, side by side if the screen is wide enough.
    pub fn plots(&mut self, panels: impl IntoIterator<Item = Panel>) -> Result<&mut Self> {
        let plots = panels.into_iter().map(|panel| Figure::from_tile(panel).to_svg());
        let plots = plots.collect::<Result<Vec<_>>>()?;
        Ok(self.append(html! { div.plots { @for plot in plots { (PreEscaped(plot)) } } }))
    }

    /// Renders the complete HTML document.
    pub fn to_html(&self) -> String {
        let page = html! { (DOCTYPE) html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (self.title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (self.title) } @for block in &self.blocks { (block) } }
        } };
        page.into_string()
    }

    fn append(&mut self, block: Markup) -> &mut Self {
        self.blocks.push(block);
        self
    }
}
