//! Writes the missing files of `tests/models` in the current model format. It overwrites nothing.

#[path = "../tests/models/fixtures.rs"]
mod fixtures;

use std::fs;

fn main() -> stacking::Result<()> {
    let directory = fixtures::get_directory(stacking::file::VERSION);
    fs::create_dir_all(&directory)?;
    for (name, model) in fixtures::fit_models()? {
        let path = directory.join(name).with_extension("bagstack");
        if !path.exists() {
            model.save(&path)?;
            let lines =
                fixtures::compute_scores(&model).into_iter().map(|score| format!("{score:?}\n"));
            fs::write(path.with_extension("txt"), lines.collect::<String>())?;
            println!("wrote {}", path.display());
        }
    }
    Ok(())
}
