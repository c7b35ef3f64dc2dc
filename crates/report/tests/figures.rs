//! Figures, read back with an XML parser.

use std::convert::Infallible;

use report::{Axis, Figure, Panel};
use roxmltree::Document;

fn make_panel() -> Panel {
    Panel::new("title", Axis::linear("x"), Axis::linear("y"))
}

fn render_svg(panel: Panel) -> String {
    Figure::new([panel]).to_svg().unwrap()
}

fn read_texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().trim().to_owned()).collect()
}

fn read_attributes(svg: &str, tag: &str, name: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
    nodes.filter_map(|node| node.attribute(name).map(str::to_owned)).collect()
}

fn read_integers(svg: &str, tag: &str, name: &str) -> Vec<i32> {
    read_attributes(svg, tag, name).iter().map(|number| number.parse().unwrap()).collect()
}

#[test]
fn markup_is_escaped_in_all_text() {
    let name = r#"</text><b opacity="1">R&D 'é'</b>"#;
    let panel = Panel::new(name, Axis::categories(name, [name]), Axis::linear(name));
    let labels = read_texts(&render_svg(panel.bars(name, [1.0])));
    assert_eq!(labels.iter().filter(|text| *text == name).count(), 5);
}

#[test]
fn invalid_xml_characters_become_spaces() {
    let labels = read_texts(&render_svg(make_panel().line("a\0b\u{1b}c\u{ffff}d", [(0.0, 0.0)])));
    assert!(labels.contains(&"a b c d".to_owned()));
}

#[test]
fn log_axis_spaces_and_labels_decades_evenly() {
    let points = [1.0, 10.0, 100.0, 1000.0].map(|x| (x, 7.0));
    let svg = render_svg(Panel::new("", Axis::log("x"), Axis::linear("y")).points("a", points));
    let x = read_integers(&svg, "circle", "cx");
    assert!(x[1] > x[0] && x[..4].windows(3).all(|x| (x[2] - 2 * x[1] + x[0]).abs() <= 1));
    let labels = read_texts(&svg);
    assert!(["1", "10", "100", "1000"].iter().all(|label| labels.contains(&label.to_string())));
}

#[test]
fn axis_range_contains_included_values() {
    let panel =
        Panel::new("", Axis::log("").including([0.8, 30.0]), Axis::linear("").including([1e6]));
    let labels = read_texts(&render_svg(panel.points("a", [(3.0, 0.0)])));
    assert!(
        ["1", "2", "5", "20", "200k", "1M"].iter().all(|label| labels.contains(&label.to_string()))
    );
}

#[test]
fn bars_start_at_zero() {
    let panel = Panel::new("", Axis::categories("", ["a", "b"]), Axis::linear(""));
    let heights = read_integers(&render_svg(panel.bars("bars", [100.0, 200.0])), "rect", "height");
    let [_background, short, tall, _swatch] = heights[..] else { panic!("{heights:?}") };
    assert!((tall - 2 * short).abs() <= 2);
}

#[test]
fn series_name_has_one_color_and_legend_entry_across_panels() {
    let dot = [(0.0, 0.0)];
    let panels = [make_panel().points("a", dot).points("b", dot), make_panel().points("b", dot)];
    let svg = Figure::new(panels).to_svg().unwrap();
    let fills = read_attributes(&svg, "circle", "fill");
    assert!(fills[0] != fills[1] && fills[1] == fills[2]);
    assert_eq!(read_texts(&svg).iter().filter(|text| *text == "b").count(), 1);
}

#[test]
fn regions_merge_into_one_rectangle_per_quadrant() {
    let xor =
        |grid: &[[f64; 2]]| Ok::<_, Infallible>(grid.iter().map(|[x, y]| x * y < 0.0).collect());
    let Ok(panel) = make_panel().regions(-1.0..1.0, -1.0..1.0, xor);
    let (background_count, swatch_count) = (1, 2);
    assert_eq!(
        read_integers(&render_svg(panel), "rect", "width").len(),
        background_count + 4 + swatch_count
    );
}

#[test]
fn svg_size_is_bounded_for_many_points() {
    let diagonal = || (0..200_000).map(|step| (step.into(), step.into()));
    assert!(render_svg(make_panel().points("a", diagonal()).line("a", diagonal())).len() < 100_000);
}

#[test]
fn points_stay_inside_extreme_axis_ranges() {
    assert!(Document::parse(&Figure::new([]).to_svg().unwrap()).is_ok());
    assert!(read_texts(&render_svg(make_panel().line("none", []))).contains(&"none".to_owned()));
    let ranges = [(1.0, 1.0), (1e9, 1e9 + 1e-6), (1e-300, 2e-300), (1e300, 1e300), (1e-300, 1e300)];
    let linear = ranges.into_iter().chain([(0.0, 0.0), (0.0, 5e-324), (-1e300, 1e300)]);
    let cases = linear.map(|range| (Axis::linear(""), range));
    for (axis, (a, b)) in cases.chain(ranges.map(|range| (Axis::log(""), range))) {
        let svg = render_svg(Panel::new("", axis.clone(), axis).points("a", [(a, a), (b, b)]));
        assert!(
            read_integers(&svg, "circle", "cx").iter().all(|x| (1..3600).contains(x)),
            "{a} {b}"
        );
    }
}

#[test]
fn out_of_range_error_names_value_and_axis() {
    let get_error_message = |y: Axis, value| {
        let panel = Panel::new("", Axis::linear("x"), y).line("a", [(0.0, value)]);
        Figure::new([panel]).to_svg().unwrap_err().to_string()
    };
    assert!(
        get_error_message(Axis::linear("mass"), f64::NAN)
            .starts_with("cannot plot NaN on the axis \"mass\"")
    );
    assert!(
        get_error_message(Axis::log("time"), 0.0)
            .starts_with("cannot plot 0.0 on the axis \"time\"")
    );
}

#[test]
fn save_creates_directory_and_error_names_path() {
    let directory = tempfile::tempdir().unwrap();
    let (figure, path) = (Figure::new([make_panel()]), directory.path().join("new/plot.svg"));
    figure.save(&path).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), figure.to_svg().unwrap());
    assert!(figure.save(path.join("inner.svg")).unwrap_err().to_string().contains("inner.svg"));
}
