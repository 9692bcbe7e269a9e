//! Evenkeel's lower modules, compiled apart from the operator so that the fuzz targets can reach them.

#[path = "../../src/chart/mod.rs"]
pub mod chart;
#[path = "../../src/memory/mod.rs"]
pub mod memory;
#[path = "../../src/template/mod.rs"]
pub mod template;
#[path = "../../src/yaml/mod.rs"]
pub mod yaml;
