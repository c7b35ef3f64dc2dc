//! Single and bagged trees on four Gaussian clusters that are labelled as XOR.
//!
//! `cargo run --release --example bagged_xor [PLOT.svg]`

use std::error::Error;

use ensemble::ndarray::{Array2, aview2};
use ensemble::{AnyLearner, Bagging, Cart, Dataset, Learner, Result, Seed, Vote};
use rand::RngExt;
use rand_distr::StandardNormal;
use report::{Axis, Figure, Panel};

const SEED_COUNT: u64 = 50;
const LABELS: [&str; 2] = ["same signs", "opposite signs"];

struct Points {
    x: Array2<f64>,
    labels: Vec<&'static str>,
}

/// Unit Gaussians at (±2, ±2), each labelled by the signs of its centre.
fn generate_clusters(points: usize, seed: Seed) -> Points {
    let mut rng = seed.rng();
    let centre = |point: usize, axis: usize| if point >> axis & 1 == 0 { -2.0 } else { 2.0 };
    let draw_coordinate =
        |(point, axis)| centre(point, axis) + rng.sample::<f64, _>(StandardNormal);
    let label = |point| LABELS[usize::from(centre(point, 0) != centre(point, 1))];
    Points {
        x: Array2::from_shape_fn((points, 2), draw_coordinate),
        labels: (0..points).map(label).collect(),
    }
}

fn generate_training_set(seed: u64) -> Points {
    generate_clusters(500, Seed::new(seed))
}

fn list_learners() -> [(&'static str, AnyLearner); 6] {
    let bagged = |depth, vote| {
        AnyLearner::new(Bagging::new(Cart::new().max_depth(depth)).size(200).vote(vote))
    };
    [
        ("one tree of depth 2", AnyLearner::new(Cart::new().max_depth(2))),
        ("one full tree", AnyLearner::new(Cart::new())),
        ("200 of depth 2, hard vote", bagged(2, Vote::Hard)),
        ("200 of depth 2, soft vote", bagged(2, Vote::Soft)),
        ("200 of depth 4, hard vote", bagged(4, Vote::Hard)),
        ("200 of depth 4, soft vote", bagged(4, Vote::Soft)),
    ]
}

/// The accuracy on the training points and on 2,000 fresh ones, averaged over some seeds.
fn compute_accuracy(learner: &impl Learner, seeds: u64) -> Result<[f64; 2]> {
    let mut means = [0.0; 2];
    for seed in 0..seeds {
        let (training, fresh) =
            (generate_training_set(seed), generate_clusters(2_000, Seed::new(SEED_COUNT + seed)));
        let data = Dataset::classification(&training.x, training.labels.clone())?;
        let model = learner.fit_seeded(&data, seed)?;
        for (mean, Points { x, labels }) in means.iter_mut().zip([training, fresh]) {
            let correct_count =
                model.predict(x)?.iter().zip(&labels).filter(|(a, b)| a == b).count();
            *mean += correct_count as f64 / labels.len() as f64 / seeds as f64;
        }
    }
    Ok(means)
}

fn plot_regions(title: String, learner: &impl Learner) -> Result<Panel> {
    let Points { x, labels } = generate_training_set(0);
    let model = learner.fit(&Dataset::classification(&x, labels.clone())?)?;
    let mut panel = Panel::new(title, Axis::linear("x₁"), Axis::linear("x₂")).regions(
        -6.0..6.0,
        -6.0..6.0,
        |grid| model.predict(aview2(grid)),
    )?;
    for label in LABELS {
        let class_points = (0..labels.len()).filter(|&point| labels[point] == label);
        panel = panel.points(label, class_points.map(|point| (x[[point, 0]], x[[point, 1]])));
    }
    Ok(panel)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut panels = Vec::new();
    println!(
        "{:25}  {:>15}  {:>16}",
        "accuracy",
        "the plotted set",
        format!("mean of {SEED_COUNT} sets")
    );
    println!("{:25}  training  fresh   training  fresh", "");
    for (name, learner) in list_learners() {
        let ([training, fresh], [mean_training, mean_fresh]) =
            (compute_accuracy(&learner, 1)?, compute_accuracy(&learner, SEED_COUNT)?);
        println!("{name:25}  {training:8.3}  {fresh:5.3}   {mean_training:8.3}  {mean_fresh:5.3}");
        if name.ends_with("full tree") || name.ends_with("soft vote") {
            panels.push(plot_regions(format!("{name}: {fresh:.3}"), &learner)?);
        }
    }
    let path = std::env::args().nth(1).unwrap_or("target/plots/bagged_xor.svg".into());
    Figure::new(panels).save(&path)?;
    println!("The plot is in {path}");
    Ok(())
}

#[test]
fn test_accuracy_orders_shallow_bagged_and_full_trees() {
    let [shallow, full, hard_2, soft_2, hard_4, soft_4] =
        list_learners().map(|(_, learner)| compute_accuracy(&learner, SEED_COUNT).unwrap()[1]);
    assert!(shallow < hard_2.min(soft_2));
    assert!(hard_2.max(soft_2) < full);
    assert!(full < hard_4.min(soft_4));
}

#[test]
fn full_tree_overfits_its_training_points() -> Result<()> {
    let [training, fresh] = compute_accuracy(&Cart::new(), 1)?;
    assert!(training == 1.0 && fresh < 0.96);
    Ok(())
}
