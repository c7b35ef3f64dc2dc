//! Nearest neighbours against a brute-force search, and known answers.

use baseline::ndarray::{Array2, Axis, array};
use baseline::{
    Column, ColumnKind, Data, Dataset, Fitted, Learner, Levels, Model, Neighbours, Sample, Schema,
    Seed, Shared, Target, Trainer, kinds, laws,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

/// Columns cycle through: numeric, numeric with missing values, categorical with missing values.
fn generate_table(
    row_count: usize,
    column_count: usize,
    distinct_count: u32,
    class_count: Option<usize>,
    seed: u64,
) -> Data {
    let mut rng = Seed::new(seed).rng();
    let mut input = |column_index: usize| match (column_index % 3, rng.random_bool(0.1)) {
        (1 | 2, true) => f64::NAN,
        (2, false) => rng.random_range(0..4).into(),
        _ => rng.random_range(0..distinct_count).into(),
    };
    let inputs = (0..column_count)
        .map(|column_index| (0..row_count).map(|_| input(column_index)).collect())
        .collect();
    let column = |column_index: usize| Column {
        name: format!("x{column_index}"),
        kind: match column_index % 3 {
            2 => ColumnKind::Categorical(Levels::new(0..4).unwrap()),
            _ => ColumnKind::Numeric,
        },
    };
    let target = match class_count {
        Some(count) => {
            Target::Classes((0..row_count).map(|_| rng.random_range(0..count as u32)).collect())
        }
        None => Target::Values((0..row_count).map(|_| rng.random()).collect()),
    };
    let class_count = class_count.map(|count| Levels::new(0..count).unwrap());
    let schema =
        Schema::new((0..column_count).map(column).collect(), "y".into(), class_count).unwrap();
    let weights = (0..row_count).map(|_| rng.random_range(0.5..2.0)).collect();
    Data::new(schema, inputs, target).unwrap().with_weights(weights).unwrap()
}

/// The squared distance from a row to each training row, as the documentation defines it.
fn compute_distances(data: &Data, row: &[f64]) -> Vec<f64> {
    let mut distances = vec![0.0; data.rows()];
    for (column_index, column) in data.schema().columns().iter().enumerate() {
        let inputs = data.column(column_index);
        let known: Vec<f64> = inputs.iter().copied().filter(|input| !input.is_nan()).collect();
        let mean = known.iter().sum::<f64>() / known.len() as f64;
        let variance =
            known.iter().map(|input| (input - mean).powi(2)).sum::<f64>() / known.len() as f64;
        let has_missing = !known.is_empty() && known.len() < inputs.len();
        let get_category = |input: f64| known.contains(&input).then_some(input);
        let impute = |input: f64| if input.is_nan() { mean } else { input };
        let query_value = row[column_index];
        for (distance, &other) in distances.iter_mut().zip(inputs) {
            if column.levels().is_some() {
                *distance += 2.0 * f64::from(get_category(query_value) != get_category(other));
            } else {
                *distance += f64::from(has_missing && query_value.is_nan() != other.is_nan());
                *distance += if variance > 0.0 {
                    (impute(query_value) - impute(other)).powi(2) / variance
                } else {
                    0.0
                };
            }
        }
    }
    distances
}

fn predict_by_brute_force(
    data: &Data,
    sample: &Sample,
    count: usize,
    by_distance: bool,
    row: &[f64],
) -> Vec<f64> {
    let distances = compute_distances(data, row);
    let multiplicity =
        sample.rows().flat_map(|(row, multiplicity)| vec![row; multiplicity as usize]);
    let mut rows: Vec<usize> = multiplicity.collect();
    rows.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
    let count = count.min(rows.len());
    let (min_distance, kth_distance) = (distances[rows[0]], distances[rows[count - 1]]);
    let is_tied = |row: usize| (distances[row] - kth_distance).abs() <= 1e-9 * kth_distance;
    let tied = |rows: &[usize]| rows.iter().filter(|&&row| is_tied(row)).count() as f64;
    let tied_fraction = tied(&rows[..count]) / tied(&rows);
    let (mut sums, mut total) = (vec![0.0; data.schema().outputs()], 0.0);
    for (rank, &row) in rows.iter().enumerate() {
        let mut vote =
            data.weight(row) * if is_tied(row) { tied_fraction } else { f64::from(rank < count) };
        if by_distance {
            vote *= if min_distance == 0.0 {
                f64::from(distances[row] == 0.0)
            } else {
                distances[row].powf(-0.5)
            };
        }
        match data.target() {
            Target::Values(values) => sums[0] += vote * values[row],
            Target::Classes(codes) => sums[codes[row] as usize] += vote,
        }
        total += vote;
    }
    sums.iter().map(|sum| sum / total).collect()
}

fn is_close<'a>(found: impl IntoIterator<Item = &'a f64>, expected: &[f64]) -> bool {
    found.into_iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::with_cases(200)
    })]

    #[test]
    fn knn_matches_brute_force(
        (row_count, column_count) in prop_oneof![
            6 => (2..40usize, 0..5usize),
            3 => (250..700usize, 1..7usize),
            1 => (50..100usize, 50..80usize),
            1 => (5_000..7_000usize, 2..4usize),
        ],
        distinct_count in prop_oneof![2..6u32, Just(1 << 20)],
        count in prop_oneof![1..8usize, 30..100usize],
        by_distance: bool,
        class_count in prop::option::of(1..5usize),
        seed: u64,
    ) {
        let data = generate_table(row_count, column_count, distinct_count, class_count, seed);
        let multiplicity = |row| u32::from(row < 2) + Seed::new(seed).child(row).below(5) as u32 / 2;
        let sample = Sample::from_counts((0..row_count as u64).map(multiplicity).collect());
        let settings = Neighbours::new().count(count).by_distance(by_distance);
        let trainer = settings.prepare(&data, &mut Shared::new())?;
        let model = trainer.train(&sample, Seed::new(0))?;

        let held_out = trainer.held_out(&model, &sample, Seed::new(0))?.unwrap();
        prop_assert!(held_out.iter().map(|(row, _)| row).eq(sample.rows().map(|(row, _)| row)));
        let known = laws::inputs(&data);
        for (row, found) in held_out.iter().step_by(row_count.div_ceil(20)) {
            let (others, inputs) = (sample.without([row]), known.row(row).to_vec());
            let expected = predict_by_brute_force(&data, &others, count, by_distance, &inputs);
            prop_assert!(is_close(found, &expected), "row {row}: {found:?} for {expected:?}");
        }

        let new = laws::inputs(&generate_table(20, column_count, distinct_count, class_count, !seed));
        let scores = Fitted::new(model, &Dataset::from(data.clone())).scores(&new)?;
        for (inputs, found) in new.rows().into_iter().zip(scores.rows()) {
            let expected = predict_by_brute_force(&data, &sample, count, by_distance, &inputs.to_vec());
            prop_assert!(is_close(found, &expected), "{inputs}: {found} for {expected:?}");
        }
    }

    #[test]
    fn knn_is_invariant_to_row_order_and_column_scale(power in -300..300i32, seed: u64) {
        let mut rng = Seed::new(seed).rng();
        let x = Array2::from_shape_simple_fn((40, 2), || f64::from(rng.random_range(0..6)));
        let y: Vec<f64> = (0..40).map(|_| rng.random()).collect();
        let moved = &x * &array![10f64.powi(power), 0.1] + array![0.0, 1e3];
        let mut reversed = moved.clone();
        reversed.invert_axis(Axis(0));
        let base = Neighbours::new().fit(&Dataset::regression(&x, &y)?)?;
        let other = Neighbours::new().fit(&Dataset::regression(&reversed, y.iter().rev())?)?;
        prop_assert!(is_close(&other.predict(&moved)?, &base.predict(&x)?));
    }

    #[test]
    fn corrupted_knn_part_is_rejected_or_scores_finitely(index: prop::sample::Index, byte: u8) {
        let data = Dataset::from(generate_table(40, 3, 3, Some(3), 0));
        let mut part = Neighbours::new().fit(&data)?.to_part()?;
        *index.get_mut(&mut part.state) = byte;
        if let Ok(model) = kinds().restore(&part, data.schema()) {
            let scores = Fitted::new(model, &data).scores(laws::inputs(&data))?;
            prop_assert!(scores.iter().all(|score| score.is_finite()));
        }
    }
}

#[test]
fn knn_divides_weight_among_tied_neighbors() {
    let data = Dataset::regression(array![[1.0], [2.0], [3.0], [9.0]], [0.0, 10.0, 4.0, 99.0]);
    let model = Neighbours::new().count(2).fit(&data.unwrap()).unwrap();
    assert_eq!(model.predict(&array![[2.0]]).unwrap(), [(10.0 + 0.0 / 2.0 + 4.0 / 2.0) / 2.0]);
}

#[test]
fn knn_stores_duplicate_rows_once() {
    let x = Array2::from_shape_fn((100_000, 1), |(row, _)| (row % 2) as f64);
    let data = Dataset::classification(&x, (0..100_000).map(|row| row % 2)).unwrap();
    assert!(Neighbours::new().fit(&data).unwrap().to_bytes().unwrap().len() < 300);
}

#[test]
fn knn_rejects_zero_neighbors() {
    let data = Dataset::from(laws::table(5, None, 0).unwrap());
    let error = Neighbours::new().count(0).fit(&data).unwrap_err().to_string();
    assert_eq!(error, "the number of neighbours is 0; it must be at least 1");
}
