//! Votes among fitted models.

use ensemble::ndarray::array;
use ensemble::{Cart, Dataset, Fitted, Learner, Model, Result, Vote, Voting, laws};

struct Fixed([f64; 3]);

impl Model for Fixed {
    fn score_row(&self, _: &[f64], scores: &mut [f64]) {
        scores.copy_from_slice(&self.0);
    }
}

#[test]
fn voting_applies_weights_and_breaks_ties_to_lowest_class() -> Result<()> {
    let data = Dataset::classification(array![[0.0], [1.0], [2.0]], ["a", "b", "c"])?;
    let members = [[0.0, 0.0, 1.0], [0.1, 0.5, 0.4], [0.2, 0.5, 0.3]];
    let join = |vote, weights: [f64; 3]| {
        let add = |all: Voting<_>, (scores, weight)| {
            all.member(Fitted::new(Fixed(scores), &data), weight)
        };
        members.into_iter().zip(weights).fold(Voting::new(vote), add).join()
    };
    let predict = |vote, weights| Ok::<_, ensemble::Error>(join(vote, weights)?.row().predict());
    assert_eq!([predict(Vote::Soft, [1.0; 3])?, predict(Vote::Hard, [1.0; 3])?], ["c", "b"]);
    assert_eq!(
        [predict(Vote::Hard, [3.0, 1.0, 2.0])?, predict(Vote::Hard, [3.1, 1.0, 2.0])?],
        ["b", "c"]
    );
    assert_eq!(join(Vote::Soft, [0.0, 2.0, 0.0])?.row().scores(), members[1]);
    assert!(join(Vote::Soft, [0.0; 3]).is_err() && join(Vote::Soft, [1.0, -1.0, 1.0]).is_err());
    Ok(())
}

#[test]
fn regression_voting_takes_weighted_mean_after_loading() -> Result<()> {
    let data = Dataset::from(laws::table(60, None, 1)?);
    let (x, [a, b]) =
        (laws::inputs(&data), [1, 3].map(|depth| Cart::new().max_depth(depth).fit(&data).unwrap()));
    let mean = (a.scores(&x)? * 3.0 + b.scores(&x)?) / 4.0;
    let voted = Voting::new(Vote::Hard).member(a, 3.0).member(b, 1.0).join()?;
    let loaded = ensemble::kinds().load_bytes(&voted.to_bytes()?)?;
    assert!((loaded.scores(&x)? - mean).iter().all(|difference| difference.abs() < 1e-15));
    Ok(())
}

#[test]
fn voting_rejects_mismatched_schemas() -> Result<()> {
    let fit = |data: ensemble::Data| Cart::new().fit(&data.into());
    let data = laws::table(40, Some(3), 1)?;
    for (other, message) in
        [(data.select(&[1, 0, 2])?, "instead of"), (laws::table(40, Some(2), 1)?, "classes")]
    {
        let voting =
            Voting::new(Vote::Soft).member(fit(data.clone())?, 1.0).member(fit(other)?, 1.0);
        assert!(voting.join().unwrap_err().to_string().contains(message));
    }
    Ok(())
}
