use plotters::coord::Shift;
use plotters::prelude::*;

pub(crate) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Plotters rounds coordinates to integers, which would make curves jagged at one unit per pixel.
pub(crate) const UNITS_PER_PIXEL: i32 = 4;

const TEXT_COLOR: RGBColor = RGBColor(0x24, 0x29, 0x2f);
pub(crate) const GRAY: RGBColor = RGBColor(0xa8, 0xaf, 0xb7);
pub(crate) const GRID_COLOR: RGBColor = RGBColor(0xe9, 0xec, 0xef);

/// Okabe and Ito's palette, which color-blind readers can distinguish.
pub(crate) const PALETTE: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x00, 0x00, 0x00),
];

/// An opaque light shade of a color, on which points of the original color stay visible.
pub(crate) fn lighten(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    let lighten_channel = |channel: u8| 255 - (255 - channel) / 5;
    RGBColor(lighten_channel(red), lighten_channel(green), lighten_channel(blue))
}

pub(crate) fn make_font(pixels: i32) -> TextStyle<'static> {
    ("sans-serif", pixels * UNITS_PER_PIXEL).into_font().color(&TEXT_COLOR)
}

/// Truncates `text` to the width of `max_width` lowercase letters. Also replaces characters that
/// XML forbids, which Plotters does not escape.
pub(crate) fn fit_text(text: &str, max_width: usize) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    let cumulative_widths = text.chars().scan(0.0, |total_width, character| {
        *total_width += estimate_width(character);
        Some((character, *total_width))
    });
    if cumulative_widths.clone().all(|(_, total_width)| total_width <= max_width as f64) {
        return text;
    }
    let prefix = cumulative_widths
        .take_while(|&(_, total_width)| total_width + estimate_width('…') <= max_width as f64);
    prefix.map(|(character, _)| character).chain(['…']).collect()
}

/// The approximate width in lowercase letters. Scripts from U+2E80 on, such as Chinese, are mostly
/// full-width.
fn estimate_width(character: char) -> f64 {
    match character {
        '…' | '\u{2e80}'.. => 2.0,
        _ if character.is_uppercase() => 1.4,
        _ => 1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fit_text_truncates_wide_characters_earlier() {
        let truncated = ["mcdonalds", "MCDONALDS", "mcdonalds no 1"].map(|text| fit_text(text, 9));
        assert_eq!(truncated, ["mcdonalds", "MCDON…", "mcdonal…"]);
    }
}
