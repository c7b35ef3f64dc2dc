use std::path::Path;

use anyhow::Result;
use stacking::{Loaded, Shard, Tree};

use crate::output::terminal;

/// Loads a model for prediction, with a warning if it is only one shard.
pub fn load_model(path: &Path) -> Result<Loaded> {
    let model = stacking::load(path)?;
    if let Some(shard) = model.downcast::<Shard<Tree>>() {
        let (name, number, count) = (path.display(), shard.number(), shard.count());
        terminal::print_note(format!(
            "{name} is only shard {number} of {count}; see `bagstack merge`"
        ));
    }
    Ok(model)
}
