//! Whatever the loader accepts must score, explain and save itself without a panic.
#![no_main]

use stacking::ndarray::Array2;
use stacking::{IntervalModel, Model, QuantileModel, Shard, Tree};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With a wrong checksum, no input would reach the parser.
    let content = &bytes[..bytes.len().saturating_sub(4)];
    let file = [content, &crc32fast::hash(content).to_le_bytes()].concat();
    let Ok(model) = stacking::kinds().load_bytes(&file) else { return };

    let values = [0.0, 1.0, 2.0, 3.0, 0.4, f64::NAN, -1e300, f64::INFINITY, 70.0];
    let shape = (20, model.schema().columns().len());
    let x =
        Array2::from_shape_fn(shape, |(row, column)| values[(row + row * column) % values.len()]);
    model.predict(&x).expect("the rows fit the schema");
    model.row().predict();
    model.describe().to_string();
    model.to_bytes().expect("what loads can be saved");
    if let Some(column) = model.schema().columns().first() {
        _ = model.partial_dependence_at(&x, &column.name, [0.0, 1.0]);
    }
    if let Some(tree) = model.downcast::<Tree>() {
        _ = (tree.to_text(), tree.to_graphviz(), tree.apply(&x));
    }
    _ = model.downcast().map(|inner: &QuantileModel| inner.quantiles(&x, &[0.0, 0.5, 1.0]));
    _ = model.downcast().map(|inner: &IntervalModel| inner.interval(&x, 0.5));
    _ = model.downcast().map(|inner: &Shard<Tree>| Shard::merge([inner]));
});
