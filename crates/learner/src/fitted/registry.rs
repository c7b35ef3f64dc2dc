//! Loading of models by the name of their kind.

use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::file::codec::{parse_file, read_file, with_path_context};
use crate::file::part::Part;
use crate::fitted::fitted_model::Loaded;
use crate::model::any_model::AnyModel;
use crate::schema::definition::Schema;

/// Rebuilds one kind of model. It must check the part against the schema, so that scoring cannot
/// panic, and can use the [`Kinds`] for its members.
pub type Restore = fn(&Part, &Arc<Schema>, &Kinds) -> Result<AnyModel>;

/// A registry of the kinds of model that can be loaded.
#[derive(Debug, Clone, Default)]
pub struct Kinds(Vec<(&'static str, Restore)>);

impl Kinds {
    /// An empty registry.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kind.
    pub fn with(mut self, kind: &'static str, restore: Restore) -> Self {
        self.0.push((kind, restore));
        self
    }

    /// Adds all the kinds of another registry.
    pub fn and(mut self, others: Self) -> Self {
        self.0.extend(others.0);
        self
    }

    /// Rebuilds a part of any known kind.
    pub fn restore(&self, part: &Part, schema: &Arc<Schema>) -> Result<AnyModel> {
        let known = self.0.iter().rfind(|(kind, _)| *kind == part.kind);
        let (_, restore) = known.ok_or_else(|| Error::UnknownKind(part.kind.clone()))?;
        restore(part, schema, self)
    }

    /// Reads a model file.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Loaded> {
        let path = path.as_ref();
        let (schema, root) = with_path_context(path, || parse_file(&read_file(path)?))?;
        with_path_context(path, || Ok(Loaded::loaded(self.restore(&root, &schema)?, schema)))
    }

    /// Reads the bytes of a model file.
    pub fn load_bytes(&self, bytes: &[u8]) -> Result<Loaded> {
        let (schema, root) = parse_file(bytes)?;
        Ok(Loaded::loaded(self.restore(&root, &schema)?, schema))
    }
}
