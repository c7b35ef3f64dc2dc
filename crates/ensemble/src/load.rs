//! Loading of ensembles from model files.

use std::path::Path;
use std::sync::Arc;

use learner::file::{Kinds, Part};
use learner::{AnyModel, Loaded, Result, Schema};
use tree::Tree;

use crate::bagged::Bagged;
use crate::quantiles::QuantileModel;
use crate::shard::Shard;
use crate::voting::Voted;
use crate::{bagged, shard};

/// The kinds of model that [`load`] knows. Add your own members' kinds to load ensembles of them.
pub fn kinds() -> Kinds {
    tree::kinds()
        .with(bagged::KIND, restore_bagged)
        .with(shard::KIND, restore_shard)
        .with(Voted::KIND, Voted::restore)
        .with(QuantileModel::KIND, |part, schema, _| QuantileModel::restore(part, schema))
}

/// Reads a model file that holds a tree, or any ensemble of trees.
pub fn load(path: impl AsRef<Path>) -> Result<Loaded> {
    kinds().load(path)
}

/// Trees are scored faster together than one by one, which needs their concrete type.
fn has_trees(bagged: &Part) -> bool {
    bagged.members.iter().all(|member| member.kind == Tree::KIND)
}

fn restore_bagged(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
    if has_trees(part) {
        return Bagged::restore(part, schema, &Tree::restore).map(AnyModel::new);
    }
    Bagged::restore(part, schema, &|member, schema| kinds.restore(member, schema))
        .map(AnyModel::new)
}

fn restore_shard(part: &Part, schema: &Arc<Schema>, kinds: &Kinds) -> Result<AnyModel> {
    if has_trees(part.only_member()?) {
        return Shard::restore(part, schema, &Tree::restore).map(AnyModel::new);
    }
    Shard::restore(part, schema, &|member, schema| kinds.restore(member, schema)).map(AnyModel::new)
}
