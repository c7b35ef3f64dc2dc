//! The numerically stable step of the softmax function.

use learner::ndarray::ArrayViewMut1;

/// Replaces each logit by `exp(logit - max)`, and returns `max`. The caller normalizes the results.
#[inline]
pub(super) fn exponentiate_from_max(mut logits: ArrayViewMut1<'_, f64>) -> f64 {
    let max = logits.fold(f64::MIN, |max, &logit| max.max(logit));
    logits.mapv_inplace(|logit| if logit == max { 1.0 } else { (logit - max).exp() });
    max
}
