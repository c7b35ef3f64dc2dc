//! Linear models. `encoding` turns columns into features, `moments` computes their means and
//! scatter matrix, and `whitening` factorizes it. The fit and its leave-one-out scores both follow
//! from that factor, in regression (`ridge`) and in classification (`discriminant`). `logistic` has
//! no closed form, and uses `newton`.

mod design;
mod discriminant;
mod encoding;
mod factorized;
mod logistic;
mod model;
mod moments;
mod newton;
mod params;
mod ridge;
mod softmax;
mod trainer;
mod whitening;

pub use self::logistic::{Logistic, LogisticTrainer};
pub use self::model::LinearModel;
pub use self::params::Linear;
pub use self::trainer::LinearTrainer;
