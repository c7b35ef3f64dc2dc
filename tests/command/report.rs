//! `fit --report`, completions, and the examples in `--help`.

use crate::{TestDirectory, generate_table};

fn render_report(directory: &TestDirectory, args: &str) -> String {
    directory.run(&format!("fit {args} --report page.html"));
    String::from_utf8(directory.read("page.html")).unwrap()
}

#[test]
fn report_sections_depend_on_the_model_kind() {
    let directory = TestDirectory::new();
    let always = ["Held-out score", "Importance", "Partial dependence"];
    for (flags, own) in [
        (
            "species --trees 10",
            &["Members and weights", "Out-of-bag curve", "Confusion", "Calibration"][..],
        ),
        (
            "sex --model forest --group island",
            &["Model", "Out-of-bag curve", "Confusion", "Calibration"],
        ),
        ("body_mass_g --model tree --repeats 2", &["Model", "Residuals"]),
        ("body_mass_g --member linear --time year", &["Members and weights", "Residuals"]),
    ] {
        let page = render_report(&directory, &format!("penguins.csv --target {flags}"));
        assert!(
            always.iter().chain(own).all(|entry| page.contains(&format!("<h2>{entry}</h2>"))),
            "{flags}"
        );
        assert_eq!(page.matches("<h2>").count(), always.len() + own.len());
    }
}

#[test]
fn report_changes_neither_the_model_nor_the_summary() {
    let (directory, fit) =
        (TestDirectory::new(), "fit penguins.csv --target body_mass_g --model forest");
    let plain = directory.run(&format!("{fit} -o model")).stdout;
    let model = directory.read("model");
    assert_eq!(directory.run(&format!("{fit} -o model --report page.html")).stdout, plain);
    assert!(directory.read("model") == model);
    directory.assert_rejected(&format!("{fit} --report penguins.csv"), "is an input");
    directory.assert_rejected(&format!("{fit} --report same --curve same"), "another flag");
}

#[test]
fn report_escapes_user_text_and_loads_no_resources() {
    let directory = TestDirectory::new();
    let rows = generate_table("</title><script>y,<img/src=x>,</style><b>", 200, |draw| {
        format!("<script>{},</svg><img/src={}>,{}", draw(0, 3), draw(0, 3), draw(1, 9))
    });
    directory.write("odd.csv", rows);
    let page = render_report(&directory, "odd.csv --target </title><script>y --model forest");
    assert!(page.contains("&lt;script&gt;2") && page.contains("&lt;img/src=x&gt;"));
    let without_namespace = page.replace("http://www.w3.org/2000/svg", "");
    assert!(
        ["<script", "<img", "<b>", "://", "url("]
            .iter()
            .all(|entry| !without_namespace.contains(entry))
    );
}

#[test]
fn report_renders_for_degenerate_tables() {
    let directory = TestDirectory::new();
    for (rows, model) in [
        ("x,y\n1,a\n2,b\n", "stack"),
        ("x,y\n1,a\n2,b\n3,b\n", "forest --no-replacement --max-samples 1.0"),
        ("x,y\n1,a\n2,a\n3,a\n", "forest"),
        ("x,y\n1,5\n1,5\n1,5\n", "forest --max-samples 50.0"),
        ("x,y\ninf,1e200\n-inf,-1e200\n,3\n1e305,4\n", "forest"),
    ] {
        directory.write("odd.csv", rows);
        assert!(
            render_report(&directory, &format!("odd.csv --target y --model {model}"))
                .contains("Held-out score")
        );
    }
}

#[test]
fn completions_list_flags_and_every_command_has_examples() {
    let directory = TestDirectory::new();
    assert!(directory.run("completions bash").stdout.contains("--max-leaf-nodes"));
    let help = directory.run("--help").stdout;
    let commands = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = Vec::from_iter(commands.map_while(|line| line.split_whitespace().next()));
    assert!(commands.len() > 10);
    for command in commands.into_iter().filter(|&command| command != "help") {
        assert!(
            directory
                .run(&format!("{command} --help"))
                .stdout
                .contains(&format!("  bagstack {command} "))
        );
    }
}
