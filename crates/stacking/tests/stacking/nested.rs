//! The held-out score of a whole stack.

use stacking::metrics::Metric;
use stacking::{
    Bagging, Cart, Constant, Dataset, HeldOut, Learner, Linear, Scheme, Seed, Shared, Stacking,
    Subset, cross_validate, laws,
};

use crate::generate_uniform;

#[test]
fn nested_score_is_unbiased_on_random_labels_unlike_cross_fitted() {
    // A full tree on one column gives the label of the nearest row.
    let stacking = (0..200).fold(Stacking::new(), |stacking, column| {
        stacking.member(column.to_string(), Subset::new(Cart::new(), [column]))
    });
    let (mut cross_fitted, mut nested) = (0.0, 0.0);
    for seed in 0..10 {
        let labels = generate_uniform(100, 1, !seed).mapv(|value| value > 0.0);
        let data = Dataset::classification(generate_uniform(100, 200, seed), labels).unwrap();
        let accuracy = |held_out: HeldOut| held_out.metrics(&data).get(Metric::Accuracy).unwrap();
        cross_fitted += accuracy(stacking.fit(&data).unwrap().cross_fitted(&data).unwrap()) / 10.0;
        nested += accuracy(cross_validate(&stacking, &data, Scheme::Folds(5), 0).unwrap()) / 10.0;
    }
    println!("cross-fitted {cross_fitted}, nested {nested}");
    assert!(cross_fitted > 0.57 && nested < 0.52, "{cross_fitted} and {nested}");
}

fn stacking() -> Stacking {
    Stacking::new()
        .member("bagged", Bagging::new(Subset::new(Linear::new(), [1, 2])).size(6))
        .member("linear", Subset::new(Linear::new(), [0]))
        .member("constant", Constant)
}

#[test]
fn cross_fitted_score_approaches_nested_score() {
    let table = |rows, class_count| laws::table(rows, class_count, 4).unwrap();
    let data = table(3_000, Some(3));
    let stack = stacking().fit(&data.clone().into()).unwrap();
    let nested = cross_validate(&stacking(), &data, Scheme::Folds(10), 0).unwrap();
    let [cross_fitted, nested] = [stack.cross_fitted(&data).unwrap(), nested]
        .map(|held_out| held_out.metrics(&data).get(Metric::Brier).unwrap());
    assert!((cross_fitted - nested).abs() < 0.002, "{cross_fitted} for {nested}");
    assert!(stack.cross_fitted(&table(10, Some(3))).is_err());
    assert!(stack.cross_fitted(&table(3_000, None)).is_err());
}

#[test]
fn nested_member_uses_same_folds_as_stack() {
    let (data, scheme) = (laws::table(80, None, 0).unwrap(), Scheme::Folds(4));
    let trainer = stacking().prepare(&data, &mut Shared::new()).unwrap();
    let nested = trainer.nested("constant", scheme, Seed::new(3)).unwrap();
    assert_eq!(nested.stack, cross_validate(&stacking(), &data, scheme, 3).unwrap());
    assert_eq!(nested.member, cross_validate(&Constant, &data, scheme, 3).unwrap());
    assert!(trainer.nested("stranger", scheme, Seed::new(3)).is_err());
}
