//! Construction and validation of datasets and rows.

use learner::ndarray::{Array2, ShapeBuilder, array, s};
use learner::{
    Classes, Data, Dataset, Fitted, Matrix, Model, Regression, Result, Sample, Target, laws,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Gives the first inputs of a row as its scores.
struct Echo;

impl Model for Echo {
    fn score_row(&self, row: &[f64], scores: &mut [f64]) {
        scores.copy_from_slice(&row[..scores.len()]);
    }
}

fn get_error_message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

fn build_three_rows() -> Dataset<Regression> {
    Dataset::regression(array![[1.0, 0.0], [2.0, 1.0], [3.0, 2.0]], [1.0, 2.0, 3.0]).unwrap()
}

/// A model whose three scores are the values of `mass`, `island` and `year`.
fn build_echo_model() -> Result<Fitted<Echo, Classes<char>>> {
    let data = Dataset::classification(Array2::<f64>::zeros((3, 3)), ['c', 'a', 'b'])?
        .with_names(["mass", "island", "year"])?
        .with_categorical("island", ["Biscoe", "Dream"])?
        .with_categorical("year", [2007, 2008])?;
    Ok(Fitted::new(Echo, &data))
}

/// The inputs as a dataset holds them, and as a model is shown them.
fn collect_stored_and_scored_inputs(x: impl Matrix) -> Result<[Array2<f64>; 2]> {
    let (row_count, column_count) = x.view().dim();
    let stored = laws::inputs(&*Dataset::regression(&x, vec![0.0; row_count])?);
    let classification = Dataset::classification(
        Array2::<f32>::zeros((column_count, column_count)),
        0..column_count,
    )?;
    Ok([stored, Fitted::new(Echo, &classification).scores(&x)?])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn inputs_are_independent_of_layout_and_float_type(row_count in 1..300usize, column_count in 1..40usize) {
        let input = |(row, column): (usize, usize)| (row * 40 + column) as f32 / 7.0;
        let single_precision = Array2::from_shape_fn((row_count, column_count), input);
        let x = single_precision.mapv(f64::from);
        let column_major = Array2::from_shape_fn((row_count, column_count).f(), |index| x[index]);
        let strided = Array2::from_shape_fn((2 * row_count, column_count), |(row, column)| {
            x[[row_count - 1 - row / 2, column]]
        });
        let expected = [x.clone(), x.clone()];
        prop_assert_eq!(&collect_stored_and_scored_inputs(&x)?, &expected);
        prop_assert_eq!(&collect_stored_and_scored_inputs(single_precision)?, &expected);
        prop_assert_eq!(&collect_stored_and_scored_inputs(column_major)?, &expected);
        prop_assert_eq!(&collect_stored_and_scored_inputs(strided.slice(s![..;-2, ..]))?, &expected);
    }

    #[test]
    fn copy_rows_matches_naive_gather(rows in prop::collection::vec(0..50usize, 0..100)) {
        let data = laws::table(50, None, 0)?.select(&[2, 0])?;
        let mut inputs = vec![0.0; rows.len() * 2];
        data.copy_rows(&rows, &mut inputs);
        let naive = rows.iter().flat_map(|&row| [data.column(0)[row], data.column(1)[row]]);
        prop_assert!(naive.eq(inputs));
    }
}

#[test]
fn labels_are_encoded_in_sort_order_and_decoded_to_their_type() -> Result<()> {
    let data = Dataset::classification(Array2::<f64>::zeros((4, 3)), [10, 9, -1, 10])?;
    assert_eq!(data.task().labels(), [-1, 9, 10]);
    assert_eq!(data.target(), &Target::Classes(vec![2, 1, 0, 2]));
    let scores = array![[0.1, 0.2, 0.7], [0.0, 0.5, 0.5]];
    assert_eq!(Fitted::new(Echo, &data).predict(scores)?, [10, 9]);
    Ok(())
}

#[test]
fn length_errors_give_found_and_expected_counts() {
    let short = |column_count| {
        get_error_message(Dataset::regression(Array2::<f64>::zeros((3, column_count)), [1.0, 2.0]))
    };
    assert_eq!([short(0), short(2)], ["got 2 targets, but expected 3"; 2]);
    assert_eq!(
        get_error_message(build_three_rows().with_weights([1.0])),
        "got 1 weights, but expected 3"
    );
    assert_eq!(
        get_error_message(build_three_rows().with_names(["a"])),
        "got 1 column names, but expected 2"
    );
    assert_eq!(
        get_error_message(build_three_rows().check_sample(&Sample::all(4))),
        "got 4 counts, but expected 3"
    );
    let model = Fitted::new(Echo, &build_three_rows());
    assert_eq!(get_error_message(model.predict(array![[1.0]])), "got 1 columns, but expected 2");
    assert_eq!(get_error_message(model.row().set_all(&[0.0; 3])), "got 3 columns, but expected 2");
}

#[test]
fn empty_input_is_rejected_by_fit_and_accepted_by_predict() -> Result<()> {
    let none = Array2::<f64>::zeros((0, 2));
    assert!(get_error_message(Dataset::regression(&none, [0.0; 0])).contains("no rows"));
    assert!(get_error_message(Dataset::classification(&none, [0; 0])).contains("no rows"));
    assert!(Fitted::new(Echo, &build_three_rows()).predict(&none)?.is_empty());
    Ok(())
}

#[test]
fn invalid_target_or_weight_error_names_the_row() {
    for invalid in [f64::NAN, f64::INFINITY, -1e300] {
        let target = Dataset::regression(array![[0.0], [0.0]], [0.0, invalid]);
        assert!(get_error_message(target).starts_with("the target of row 1 is"));
        assert!(
            get_error_message(build_three_rows().with_weights([1.0, 1.0, invalid]))
                .starts_with("the weight of row 2")
        );
    }
    assert!(
        get_error_message(build_three_rows().with_weights([0.0; 3]))
            .contains("no rows of positive weight")
    );
}

#[test]
fn weights_are_normalized() -> Result<()> {
    let data: &Data = &*build_three_rows().with_weights([2e-12, 0.0, 8e-12])?;
    assert_eq!(data.weights(), Some(&[0.25, 0.0, 1.0][..]));
    assert_eq!(data.sample().counts(), [1, 0, 1]);
    assert_eq!(build_three_rows().with_weights([0.3; 3])?.weights(), None);
    Ok(())
}

#[test]
fn names_must_be_distinct_and_categories_must_be_codes() {
    assert_eq!(
        get_error_message(build_three_rows().with_names(["a", "a"])),
        "two columns are named \"a\""
    );
    let categorical = |name, categories: &[&str]| {
        get_error_message(build_three_rows().with_categorical(name, categories))
    };
    assert_eq!(categorical("x9", &["a"]), "there is no column \"x9\"");
    assert_eq!(categorical("x1", &["a", "b", "a"]), "two categories are named \"a\"");
    assert!(categorical("x1", &["a", "b"]).starts_with("row 2 of column \"x1\" is 2"));
}

#[test]
fn row_set_accepts_numbers_and_text() -> Result<()> {
    let model = build_echo_model()?;
    let mut row = model.row();
    assert!(row.scores().iter().all(|input| input.is_nan()));
    row.set("year", 2008)?.set("island", "Biscoe")?.set("mass", 3750.0)?;
    assert_eq!(row.scores(), [3750.0, 0.0, 1.0]);
    row.set("year", "2007")?.set("island", " Dream ")?.set("mass", " 0.5")?;
    assert_eq!(row.scores(), [0.5, 1.0, 0.0]);
    assert_eq!(row.predict(), 'b');
    row.set("year", None::<f64>)?.set("island", "")?.set("mass", f64::NAN)?;
    assert!(row.scores().iter().all(|input| input.is_nan()));
    assert_eq!(row.unseen().count(), 0);
    Ok(())
}

#[test]
fn unseen_category_is_missing_and_reported_until_overwritten() -> Result<()> {
    let model = build_echo_model()?;
    let mut row = model.row();
    row.set("island", "Atlantis")?.set("year", 1)?;
    assert!(row.unseen().eq(["island", "year"]));
    assert!(row.scores().iter().all(|input| input.is_nan()));
    assert!(row.set("island", "Dream")?.unseen().eq(["year"]));
    assert_eq!(row.clear().unseen().count(), 0);
    Ok(())
}

#[test]
fn row_set_error_names_the_value_and_keeps_the_row() -> Result<()> {
    let model = build_echo_model()?;
    let mut row = model.row();
    row.set("mass", 1.0)?;
    assert_eq!(
        get_error_message(row.set("mass", "heavy")),
        "column \"mass\" is \"heavy\"; it must be a number"
    );
    assert_eq!(
        get_error_message(row.set("Mass", 2.0)),
        r#"there is no column "Mass"; did you mean "mass"?"#
    );
    assert_eq!(row.scores()[0], 1.0);
    Ok(())
}
