//! What the fuzz targets in `.fuzz` reach. The modules that it comes from are private.

pub use crate::api::upgrades::Upgrades;
pub use crate::chart::{Chart, Contents, values};
pub use crate::cluster::read_kubeconfig;
pub use crate::kinds::Kinds;
pub use crate::manifest::Manifest;
pub use crate::manifest::post_render::{PostRender, PostRenderer};
pub use crate::plan::gate::windows;
pub use crate::template::{Cache, Chance, Engine, NoCluster, Source, confine};
pub use crate::yaml::{Map, Reader, read, read_objects, read_values, write, write_pretty};
