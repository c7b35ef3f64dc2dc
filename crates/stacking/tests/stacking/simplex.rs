//! The simplex solver against an enumeration of supports, and known answers.

use proptest::prelude::*;
use rand::RngExt;
use stacking::Seed;
use stacking::ndarray::{Array1, Array2, Axis, array, aview1, concatenate};
use stacking::simplex::{Solution, from_gram, least_squares, weighted_least_squares};

use crate::{build_proptest_config, generate_uniform};

const Y: [f64; 4] = [1.0, 2.0, 3.0, 4.0];

/// With `Y`, its optimum is (0.8, 0.2) at a loss of 0.2.
fn build_two_members() -> Array2<f64> {
    array![[2.0, 1.0], [2.0, 4.0], [3.0, 3.0], [4.0, 4.0]]
}

fn assert_weights(solution: &Solution, expected: &[f64]) {
    let is_close = solution.weights.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12);
    assert!(is_close && solution.weights.len() == expected.len(), "{solution:?}");
}

/// Solves for a target of 0, and checks from the residuals that no vertex is a descent direction.
fn solve_and_verify(residuals: &Array2<f64>) -> Solution {
    let rows = residuals.nrows() as f64;
    let solution = least_squares(residuals, vec![0.0; residuals.nrows()]).unwrap();
    let weights = aview1(&solution.weights);
    assert!(weights.iter().all(|&weight| weight >= 0.0) && (weights.sum() - 1.0).abs() < 1e-12);
    let blend = residuals.dot(&weights);
    let loss = blend.dot(&blend) / rows;
    let lowest = blend.dot(residuals).fold(f64::MAX, |lowest, &vertex| lowest.min(vertex / rows));
    let is_optimal = loss - lowest < 1e-11 && solution.gap < 1e-11;
    assert!(is_optimal && (loss - solution.loss).abs() < 1e-12, "{residuals} {solution:?}");
    solution
}

/// The lowest loss among the supports whose optimal weights, which sum to 1, are non-negative.
fn compute_loss_by_enumeration(residuals: &Array2<f64>) -> f64 {
    let on_support = |support: u32| {
        let members: Vec<usize> =
            (0..residuals.ncols()).filter(|j| support >> j & 1 == 1).collect();
        let vertices = Array2::<f64>::eye(members.len());
        let (mut point, mut weights) =
            (residuals.column(members[0]).to_owned(), vertices.row(0).to_owned());
        // Gram-Schmidt on the edges from the first vertex, each with the weights that produce it.
        let mut edges: Vec<(Array1<f64>, Array1<f64>)> = Vec::new();
        for (index, &member) in members.iter().enumerate().skip(1) {
            let mut edge = &residuals.column(member) - &residuals.column(members[0]);
            let mut edge_weights = &vertices.row(index) - &vertices.row(0);
            let remove =
                |from: (&mut Array1<f64>, &mut Array1<f64>),
                 (edge, edge_weights): &(Array1<f64>, Array1<f64>)| {
                    let projection = from.0.dot(edge) / edge.dot(edge);
                    from.0.scaled_add(-projection, edge);
                    from.1.scaled_add(-projection, edge_weights);
                };
            edges.iter().for_each(|earlier| remove((&mut edge, &mut edge_weights), earlier));
            if edge.dot(&edge) < 1e-18 {
                return None;
            }
            edges.push((edge, edge_weights));
            remove((&mut point, &mut weights), &edges[index - 1]);
        }
        weights.iter().all(|&weight| weight >= 0.0).then(|| point.dot(&point) / point.len() as f64)
    };
    (1..1 << residuals.ncols()).filter_map(on_support).fold(f64::MAX, f64::min)
}

proptest! {
    #![proptest_config(build_proptest_config(256))]

    #[test]
    fn simplex_loss_matches_support_enumeration(
        row_count in 1..10usize,
        member_count in 1..9usize,
        bias in 0.0..1.0,
        seed: u64,
    ) {
        let residuals = generate_uniform(row_count, member_count, seed) + bias;
        let expected = compute_loss_by_enumeration(&residuals);
        prop_assert!((solve_and_verify(&residuals).loss - expected).abs() < 1e-12);
        let gram = residuals.t().dot(&residuals) / row_count as f64;
        prop_assert!((from_gram(&gram)?.loss - expected).abs() < 1e-12);
        prop_assert!((from_gram(gram.t())?.loss - expected).abs() < 1e-12);
    }

    #[test]
    fn simplex_converges_with_nearly_equal_members(
        row_count in 1..40usize,
        member_count in 1..20usize,
        digits in 2..17i32,
        bias in 0.0..0.5,
        seed: u64,
    ) {
        let originals = generate_uniform(row_count, member_count, seed) + bias;
        let near = |seed| &originals + generate_uniform(row_count, member_count, seed) * 0.1f64.powi(digits);
        solve_and_verify(&concatenate![Axis(1), near(!seed), originals, near(seed / 2)]);
    }

    #[test]
    fn integer_row_weights_match_repeated_rows(counts in prop::collection::vec(0..4usize, 6), seed: u64) {
        let rows: Vec<usize> = (0..6).flat_map(|row| vec![row; counts[row]]).collect();
        prop_assume!(!rows.is_empty());
        let residuals = generate_uniform(6, 4, seed);
        let weights = counts.iter().map(|&count| count as f64 * 1e-30);
        let weighted = weighted_least_squares(&residuals, [0.0; 6], weights)?;
        prop_assert!((weighted.loss - solve_and_verify(&residuals.select(Axis(0), &rows)).loss).abs() < 1e-12);
    }
}

#[test]
fn simplex_solves_degenerate_problems() {
    for seed in 0..10_000 {
        let mut rng = Seed::new(seed).rng();
        let shape = (rng.random_range(1..=6), rng.random_range(2..=12));
        let y = Array2::from_shape_simple_fn((shape.0, 1), || f64::from(rng.random_range(-1..=1)));
        solve_and_verify(
            &(Array2::from_shape_simple_fn(shape, || f64::from(rng.random_range(-1..=1))) - y),
        );
    }
}

#[test]
fn redundant_members_do_not_change_loss() {
    let both = build_two_members();
    let mean = both.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let three = concatenate![Axis(1), both, mean];
    for columns in [vec![0, 1], vec![0, 0, 1], vec![0, 1, 2], [0, 1, 2].repeat(50)] {
        let solution = least_squares(three.select(Axis(1), &columns), Y).unwrap();
        assert!((solution.loss - 0.2).abs() < 1e-14, "{solution:?}");
    }
}

#[test]
fn simplex_is_invariant_to_scale_and_offset() {
    let base = least_squares(build_two_members(), Y).unwrap();
    assert_weights(&base, &[0.8, 0.2]);
    for (power, offset) in [(-80, 0.0), (80, 0.0), (-1000, 0.0), (1000, 0.0), (0, 1e9)] {
        let moved = |value: f64| value * 2f64.powi(power) + offset;
        assert_eq!(
            least_squares(build_two_members().mapv(moved), Y.map(moved)).unwrap().weights,
            base.weights
        );
    }
}

#[test]
fn outlier_member_does_not_affect_other_weights() {
    let with_outlier =
        concatenate![Axis(1), array![[1e250], [1e250], [3e250], [0.0]], build_two_members()];
    let blend = |solution: Solution| with_outlier.dot(&aview1(&solution.weights)) - aview1(&Y);
    let solution = least_squares(&with_outlier, Y).unwrap();
    assert_weights(&solution, &[0.0, 0.8, 0.2]);
    assert!(blend(solution).pow2().sum() <= 0.8 + 1e-12);
}

#[test]
fn row_weights_change_the_optimum() {
    let solution = weighted_least_squares(build_two_members(), Y, [4.0, 1.0, 1.0, 1.0]).unwrap();
    assert_weights(&solution, &[0.5, 0.5]);
}

#[test]
fn optimum_differs_from_clipped_unconstrained_solution() {
    let solution = solve_and_verify(&array![[2.0, -1.0, 4.0], [1.0, 1.0, 3.0]]);
    assert_weights(&solution, &[1.0 / 3.0, 2.0 / 3.0, 0.0]);
}

#[test]
fn anticorrelated_members_still_sum_to_one() {
    let solution = least_squares(array![[-1.0, -2.0], [0.0, 0.0], [1.0, 2.0]], [1.0, 0.0, -1.0]);
    assert_eq!(solution.unwrap().weights, [1.0, 0.0]);
}

#[test]
fn simplex_converges_with_hundreds_of_members() {
    for (rows, bias) in [(20, 0.0), (20, 0.7), (250, 0.0), (700, 0.0), (700, 0.1)] {
        let residuals = generate_uniform(rows, 500, 1) + bias;
        let losses = residuals.pow2().mean_axis(Axis(0)).unwrap();
        let loss = solve_and_verify(&residuals).loss;
        assert!(losses.iter().all(|&member_loss| loss <= member_loss));
    }
}

#[test]
fn simplex_is_independent_of_thread_count() {
    let residuals = generate_uniform(20_000, 12, 2);
    let run_with_threads = |thread_count| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
        pool.install(|| solve_and_verify(&residuals))
    };
    assert!(
        [2, 3, 8].map(run_with_threads).iter().all(|solution| *solution == run_with_threads(1))
    );
}

#[test]
fn simplex_errors_name_the_invalid_input() {
    let mut with_missing = build_two_members();
    with_missing[[2, 1]] = f64::NAN;
    assert_weights(
        &weighted_least_squares(&with_missing, Y, [1.0, 1.0, 0.0, 1.0]).unwrap(),
        &[0.8, 0.2],
    );
    for (result, expected_text) in [
        (least_squares(&with_missing, Y), "member 1 in row 2 is NaN"),
        (
            least_squares(build_two_members(), [1.0, f64::INFINITY, 3.0, 4.0]),
            "target of row 1 is inf",
        ),
        (least_squares(build_two_members(), [1.0]), "got 1 targets, but expected 4"),
        (least_squares(Array2::<f64>::zeros((4, 0)), Y), "members is 0"),
        (least_squares(Array2::<f64>::zeros((4, 10_001)), Y), "members is 10001"),
        (least_squares(Array2::<f64>::zeros((0, 2)), [0.0; 0]), "no rows"),
        (weighted_least_squares(build_two_members(), Y, [1.0, -1.0, 1.0, 1.0]), "weight of row 1"),
        (from_gram(build_two_members()), "got 2 columns, but expected 4"),
        (from_gram(array![[1.0, 0.0], [0.0, -1.0]]), "entry (1, 1)"),
        (from_gram(array![[1.0, 0.5], [0.0, 1.0]]), "entry (1, 0)"),
        (from_gram(array![[1.0, 2.0], [2.0, 1.0]]), "entry (1, 0)"),
        (from_gram(array![[f64::INFINITY]]), "entry (0, 0)"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected_text), "{message}");
    }
}
